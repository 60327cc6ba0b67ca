#include "tools/dtl-info/json_writer.h"

#include <stdint.h>
#include <stdio.h>

enum { INDENT = 2 };

static int depth;
static bool has_elements; /* the innermost open object or array */

static void begin_value(const char *key)
{
    if (depth > 0)
        printf("%s\n%*s", has_elements ? "," : "", depth * INDENT, "");
    if (key)
        printf("\"%s\": ", key);
    has_elements = true;
}

static void open_bracket(const char *key, char bracket)
{
    begin_value(key);
    putchar(bracket);
    depth++;
    has_elements = false;
}

static void close_bracket(char bracket)
{
    depth--;
    if (has_elements)
        printf("\n%*s", depth * INDENT, "");
    printf("%c%s", bracket, depth == 0 ? "\n" : "");
    has_elements = true;
}

void json_begin_object(const char *key)
{
    open_bracket(key, '{');
}

void json_end_object(void)
{
    close_bracket('}');
}

void json_begin_array(const char *key)
{
    open_bracket(key, '[');
}

void json_end_array(void)
{
    close_bracket(']');
}

void json_string(const char *key, const char *value)
{
    begin_value(key);
    if (!value) {
        printf("null");
        return;
    }
    putchar('"');
    for (const unsigned char *byte = (const unsigned char *)value; *byte; byte++) {
        if (*byte < ' ' || *byte > '~')
            printf("\\u%04x", *byte);
        else
            printf("%s%c", *byte == '"' || *byte == '\\' ? "\\" : "", *byte);
    }
    putchar('"');
}

void json_size(const char *key, size_t value)
{
    begin_value(key);
    if (value == SIZE_MAX)
        printf("null");
    else
        printf("%zu", value);
}

void json_boolean(const char *key, bool value)
{
    begin_value(key);
    printf("%s", value ? "true" : "false");
}
