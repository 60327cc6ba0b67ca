/*
 * A set of free address ranges, which merge when they meet. Each operation takes time logarithmic
 * in the number of holes, whatever is allocated between them. The caller does the locking.
 */
#ifndef ALLOCATOR_SEGMENT_RANGE_TREE_H
#define ALLOCATOR_SEGMENT_RANGE_TREE_H

#include <stdbool.h>
#include <stddef.h>

/* All zero is the empty set. */
struct range_tree {
    struct range *root;
};

/* The range overlaps none in the set. If malloc fails its addresses are lost, and nothing else. */
void range_tree_add(struct range_tree *set, char *start, size_t bytes);

/* Removes the lowest `bytes` that start at a multiple of `alignment`. NULL if there are none. */
char *range_tree_take(struct range_tree *set, size_t bytes, size_t alignment);

/* Removes the whole of the lowest range that has `at_least` bytes. NULL if there is none. */
char *range_tree_take_whole(struct range_tree *set, size_t at_least, size_t *bytes);

/* Removes the whole of the range that holds `address`, if there is one. */
void range_tree_remove(struct range_tree *set, const char *address);

bool range_tree_overlap(const struct range_tree *set, const char *start, size_t bytes);

/* Whether the set has all of a range, as it has of an empty one. */
bool range_tree_contain(const struct range_tree *set, const char *start, size_t bytes);

void range_tree_clear(struct range_tree *set);

#endif
