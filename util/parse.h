/*
 * Values as people type them. Every function ignores case and surrounding white space, works the
 * same in every locale, and writes its output only when the whole text is a valid value.
 */
#ifndef UTIL_PARSE_H
#define UTIL_PARSE_H

#include "util/compiler.h"

#include <stdbool.h>

bool parse_is_blank(const char *text);

/* `word` is in lower case. A hyphen in it may be typed as an underscore or a space, or left out. */
bool parse_is_word(const char *text, const char *word);

/* on, yes, true, enabled, y, 1, and their opposites. */
MUST_CHECK bool parse_boolean(const char *text, bool *value);

/* "4096", "512M", "512 MiB", "512mb", ".5g". Units are powers of 1024; rounds down to a byte. */
MUST_CHECK bool parse_size(const char *text, size_t *bytes);

/* "512", or "64K" for 65536. */
MUST_CHECK bool parse_count(const char *text, size_t *count);

/* "30", "0.5 s", "250ms", "2 min", "1h". */
MUST_CHECK bool parse_seconds(const char *text, double *seconds);

/* "12.5%" gives 12.5. */
MUST_CHECK bool parse_percent(const char *text, double *percent);

#endif
