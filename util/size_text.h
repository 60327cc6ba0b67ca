/* Sizes as people read them, for messages. */
#ifndef UTIL_SIZE_TEXT_H
#define UTIL_SIZE_TEXT_H

#include <stddef.h>

struct size_text {
    char text[24];
};

struct size_text size_to_text(size_t bytes);

/* "12 bytes", "2 MiB", "1.5 GiB". The string lives until the end of the full expression. */
#define SIZE_TEXT(bytes) (size_to_text(bytes).text)

#endif
