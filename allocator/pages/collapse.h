/* Turning touched small pages into transparent huge pages. */
#ifndef ALLOCATOR_PAGES_COLLAPSE_H
#define ALLOCATOR_PAGES_COLLAPSE_H

#include "allocator/pages/span.h"

/*
 * For every barrier: collapses memory that was touched after it was settled, and large heap
 * blocks. Costs a few nanoseconds when there is none, and a small share of the time between calls
 * while some stays untouched.
 */
void collapse_pending(void);

/*
 * These act on the huge pages that a range meets, and do nothing on other kinds of page. A huge
 * page whose small ones lie on several NUMA nodes stays as it is.
 */

/* Collapses those that were touched. With `rest_later`, collapse_pending gets the others. */
void collapse_touched(const struct span *range, bool rest_later);

/* Leaves them all to collapse_pending. */
void collapse_later(const struct span *range);

/* Does now what collapse_pending would do to them. */
void collapse_pending_in(const struct span *range);

/* Touches and collapses those that were left to collapse_pending. */
void collapse_early(const struct span *range);

/* Takes them from collapse_pending, and waits if it is at work on one. */
void collapse_cancel(const struct span *range);

/* dtl_touch, on any kind of page. */
MUST_CHECK dtl_status collapse_by_touching(const struct span *range);

/* For when the segments go. */
void collapse_reset(void);

#endif
