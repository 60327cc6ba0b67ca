/* The pages of arrays, and ranges of DTL's memory that a user names. */
#ifndef ALLOCATOR_ARRAY_PAGES_H
#define ALLOCATOR_ARRAY_PAGES_H

#include "allocator/pages/span.h"

#include <dtl/array.h>

/* Touches nothing. `bytes` is not zero; `options` holds valid values, and defaults where zero. */
MUST_CHECK dtl_status span_alloc(size_t bytes, const dtl_alloc_options *options, struct span *span);

/* Gives the pages back to the system; those of an adopted span, to their owner. */
void span_free(const struct span *span);

/*
 * Call when the span becomes reachable. Collapses what was touched, moving nothing to another NUMA
 * node, and leaves the rest to collapse_pending. What cannot be collapsed stays on small pages.
 */
void span_settle(const struct span *span);

/* Describes a range that a user passed, if it is allocated memory of ours. */
MUST_CHECK dtl_status span_locate(const void *data, size_t bytes, struct span *range);

/* With zero bytes, `data` may be anything. */
MUST_CHECK dtl_status pages_query(const void *data, size_t bytes, dtl_page_info *info);

#endif
