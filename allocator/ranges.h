/*
 * A set of free address ranges, which merge when they meet. Each operation takes time logarithmic
 * in the number of holes, whatever is allocated between them. The caller does the locking.
 */
#ifndef ALLOCATOR_RANGES_H
#define ALLOCATOR_RANGES_H

#include <stdbool.h>
#include <stddef.h>

/* All zero is the empty set. */
struct ranges {
    struct range *root;
};

/* The range overlaps none in the set. If malloc fails its addresses are lost, and nothing else. */
void ranges_add(struct ranges *set, char *start, size_t bytes);

/* Removes the lowest `bytes` that start at a multiple of `alignment`. NULL if there are none. */
char *ranges_take(struct ranges *set, size_t bytes, size_t alignment);

/* Removes the whole of the lowest range that has `at_least` bytes. NULL if there is none. */
char *ranges_take_whole(struct ranges *set, size_t at_least, size_t *bytes);

/* Removes the whole of the range that holds `address`, if there is one. */
void ranges_remove(struct ranges *set, const char *address);

bool ranges_overlap(const struct ranges *set, const char *start, size_t bytes);

/* Whether the set has all of a range, as it has of an empty one. */
bool ranges_contain(const struct ranges *set, const char *start, size_t bytes);

void ranges_clear(struct ranges *set);

#endif
