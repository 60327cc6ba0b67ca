#ifndef BENCH_PATTERN_H
#define BENCH_PATTERN_H

#include <stdbool.h>

/*
 * `patterns` are shell wildcards separated by commas. The last one that fits the name decides, and
 * one that starts with '!' says no: "*,!dtl*" is everything but DTL.
 */
bool matches(const char *patterns, const char *name);

#endif
