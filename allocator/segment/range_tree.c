/* A treap in address order, in which each range knows the longest range below it. */
#include "allocator/segment/range_tree.h"

#include "util/assert.h"
#include "util/compiler.h"
#include "util/hash.h"

#include <stdint.h>
#include <stdlib.h>

struct range {
    char *start;
    size_t bytes;
    size_t longest;
    struct range *lower, *higher;
};

/* NOLINTBEGIN(misc-no-recursion): the depth is logarithmic. */

static uintptr_t start_of(const struct range *range)
{
    return (uintptr_t)range->start;
}

static uintptr_t end_of(const struct range *range)
{
    return start_of(range) + range->bytes;
}

/* A hash of the address balances the tree as well as a random number would. */
static uint64_t priority(const struct range *range)
{
    return hash_mix(start_of(range));
}

static size_t longest(const struct range *tree)
{
    return tree ? tree->longest : 0;
}

static struct range *updated(struct range *tree)
{
    tree->longest = max_size(tree->bytes, max_size(longest(tree->lower), longest(tree->higher)));
    return tree;
}

static struct range *join(struct range *low, struct range *high)
{
    if (!low || !high)
        return low ? low : high;
    if (priority(low) > priority(high)) {
        low->higher = join(low->higher, high);
        return updated(low);
    }
    high->lower = join(low, high->lower);
    return updated(high);
}

/* Ranges that start below `address` go to *low, the others to *high. */
static void split(struct range *tree, uintptr_t address, struct range **low, struct range **high)
{
    if (!tree) {
        *low = *high = NULL;
    } else if (start_of(tree) < address) {
        split(tree->higher, address, &tree->higher, high);
        *low = updated(tree);
    } else {
        split(tree->lower, address, low, &tree->lower);
        *high = updated(tree);
    }
}

static void insert(struct range_tree *set, struct range *range, char *start, size_t bytes)
{
    struct range *low;
    struct range *high;
    *range = (struct range){.bytes = bytes, .longest = bytes};
    range->start = start;
    split(set->root, (uintptr_t)start, &low, &high);
    set->root = join(join(low, range), high);
}

static struct range *without(struct range *tree, const struct range *range)
{
    if (!tree)
        return NULL;
    if (tree == range)
        return join(tree->lower, tree->higher);
    if (start_of(range) < start_of(tree))
        tree->lower = without(tree->lower, range);
    else
        tree->higher = without(tree->higher, range);
    return updated(tree);
}

static struct range *holding(struct range *tree, uintptr_t start, size_t bytes)
{
    while (tree && (end_of(tree) <= start || start_of(tree) >= start + bytes))
        tree = start < start_of(tree) ? tree->lower : tree->higher;
    return tree;
}

static size_t padding(const struct range *range, size_t alignment)
{
    return -start_of(range) & (alignment - 1);
}

static struct range *lowest_fit(struct range *tree, size_t bytes, size_t alignment)
{
    if (!tree || tree->longest < bytes)
        return NULL;
    struct range *fit = lowest_fit(tree->lower, bytes, alignment);
    if (fit)
        return fit;
    if (tree->bytes >= bytes && tree->bytes - bytes >= padding(tree, alignment))
        return tree;
    return lowest_fit(tree->higher, bytes, alignment);
}

static void free_tree(struct range *tree)
{
    if (!tree)
        return;
    free_tree(tree->lower);
    free_tree(tree->higher);
    free(tree);
}

/* NOLINTEND(misc-no-recursion) */

void range_tree_add(struct range_tree *set, char *start, size_t bytes)
{
    if (bytes == 0)
        return;
    ASSERT(!range_tree_overlap(set, start, bytes));
    struct range *before = holding(set->root, (uintptr_t)start - 1, 1);
    struct range *range = holding(set->root, (uintptr_t)start + bytes, 1);
    if (range) {
        set->root = without(set->root, range);
        bytes += range->bytes;
    }
    if (before) {
        set->root = without(set->root, before);
        start = before->start;
        bytes += before->bytes;
        free(range);
        range = before;
    }
    if (!range)
        range = malloc(sizeof *range);
    if (range)
        insert(set, range, start, bytes);
}

char *range_tree_take(struct range_tree *set, size_t bytes, size_t alignment)
{
    struct range *range = lowest_fit(set->root, bytes, alignment);
    if (!range)
        return NULL;
    set->root = without(set->root, range);
    size_t head = padding(range, alignment);
    size_t tail = range->bytes - head - bytes;
    char *taken = range->start + head;
    if (tail)
        insert(set, range, taken + bytes, tail);
    else
        free(range);
    range_tree_add(set, taken - head, head);
    return taken;
}

char *range_tree_take_whole(struct range_tree *set, size_t at_least, size_t *bytes)
{
    const struct range *range = lowest_fit(set->root, at_least, 1);
    if (!range)
        return NULL;
    *bytes = range->bytes;
    return range_tree_take(set, range->bytes, 1);
}

void range_tree_remove(struct range_tree *set, const char *address)
{
    struct range *range = holding(set->root, (uintptr_t)address, 1);
    if (range)
        set->root = without(set->root, range);
    free(range);
}

bool range_tree_overlap(const struct range_tree *set, const char *start, size_t bytes)
{
    return holding(set->root, (uintptr_t)start, bytes) != NULL;
}

bool range_tree_contain(const struct range_tree *set, const char *start, size_t bytes)
{
    if (bytes == 0)
        return true;
    const struct range *range = holding(set->root, (uintptr_t)start, 1);
    return range && end_of(range) >= (uintptr_t)start + bytes;
}

void range_tree_clear(struct range_tree *set)
{
    free_tree(set->root);
    set->root = NULL;
}
