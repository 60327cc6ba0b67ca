/* One JSON document on standard output. `key` is NULL for the root and for an array's elements. */
#ifndef TOOLS_DTL_INFO_JSON_WRITER_H
#define TOOLS_DTL_INFO_JSON_WRITER_H

#include <stdbool.h>
#include <stddef.h>

void json_begin_object(const char *key);
void json_end_object(void);
void json_begin_array(const char *key);
void json_end_array(void);

/*
 * NULL gives null. The output is ASCII: any other byte is escaped as the code point of its
 * value.
 */
void json_string(const char *key, const char *value);

/* SIZE_MAX, which stands for no limit, gives null. */
void json_size(const char *key, size_t value);

void json_boolean(const char *key, bool value);

#endif
