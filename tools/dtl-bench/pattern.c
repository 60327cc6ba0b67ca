#include "tools/dtl-bench/pattern.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

bool matches(const char *patterns, const char *name)
{
    bool answer = false;
    while (*patterns) {
        char pattern[128];
        size_t length = strcspn(patterns, ",");
        snprintf(pattern, sizeof pattern, "%.*s", (int)length, patterns);
        patterns += length + (patterns[length] == ',');

        bool refuses = pattern[0] == '!';
        if (fnmatch(pattern + refuses, name, 0) == 0)
            answer = !refuses;
    }
    return answer;
}
