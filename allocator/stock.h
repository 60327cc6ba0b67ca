/*
 * The free addresses of the segments, kept apart by use and kind of page. This is where segments
 * are added and DTL_HEAP_SIZE is enforced. No page is touched, reserved or punched here.
 */
#ifndef ALLOCATOR_STOCK_H
#define ALLOCATOR_STOCK_H

#include "allocator/span.h"

/* Whole pages. With `may_grow` false, finding no room is a success that stores NULL. */
MUST_CHECK dtl_status stock_take(enum span_use use, struct backing backing, size_t bytes,
                                 size_t alignment, bool may_grow, char **data);

void stock_give(const struct segment *segment, char *data, size_t bytes);

/* Whether any of a range in the segment is free. */
bool stock_holds(const struct segment *segment, const char *data, size_t bytes);

/*
 * Where segments are pinned, one of the heap's that becomes wholly free is set aside as idle, and
 * serves again only where a new one would be as large.
 */
bool stock_is_idle(const struct segment *segment);

/* Keeps an idle segment from serving until stock_return_idle. False if it is not idle. */
bool stock_seize_idle(const struct segment *segment);
void stock_return_idle(const struct segment *segment);

/* The size of the one segment that a heap with a limit gets. */
size_t stock_heap_limit(size_t page_size);

/* Makes the segment of a fixed heap, which from then on serves arrays too. */
MUST_CHECK dtl_status stock_fix(struct backing backing, size_t bytes);

/* Destroys the segments too. */
void stock_clear(void);

/* What is taken of all but hugetlb pages, touched or not. */
size_t stock_ordinary_bytes(void);

#endif
