/*
 * Seams: the addresses where jemalloc has split an extent. With opt.retain, jemalloc 5.3 takes
 * whatever ends at a seam to be of the same arena, and merges the two under that arena's lock
 * alone. So the grain before a seam is given to nobody else while the seam lasts.
 */
#ifndef ALLOCATOR_HEAP_SPLIT_GUARD_H
#define ALLOCATOR_HEAP_SPLIT_GUARD_H

#include <stddef.h>

void split_guard_open(const void *at);

/* The extents on both sides have been merged. */
void split_guard_close(const void *at);

/*
 * Turns an extent that jemalloc has let go into the range that may be reused: without the grain
 * before a seam at its end, and with the one kept back for a seam at its start. It may be empty.
 */
void split_guard_adjust_freed(char **data, size_t *bytes);

#endif
