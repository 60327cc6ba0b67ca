/*
 * Where jemalloc 5.3 with opt.retain has split an extent, it takes whatever ends at that address to
 * be of the same arena, and merges the two under that arena's lock alone. So the grain before a
 * split is given to nobody else while the split lasts.
 */
#ifndef ALLOCATOR_HEAP_SPLIT_GUARD_H
#define ALLOCATOR_HEAP_SPLIT_GUARD_H

#include <stddef.h>

void split_guard_open(const void *at);

/* The extents on both sides have been merged. */
void split_guard_close(const void *at);

/*
 * Turns an extent that jemalloc has let go into the range that may be reused: without the grain
 * before a split at its end, and with the one kept back for a split at its start. It may be empty.
 */
void split_guard_adjust_freed(char **data, size_t *bytes);

#endif
