/* Spans: runs of whole, aligned pages for arrays. */
#ifndef ALLOCATOR_PAGES_SPAN_H
#define ALLOCATOR_PAGES_SPAN_H

#include "allocator/segment/segment.h"

#include <dtl/array.h>

struct span {
    char *data;
    size_t bytes; /* a multiple of page_size */
    size_t page_size;
    const struct segment *segment; /* `data` is inside its mapping, unless the span was adopted */
    size_t segment_offset;
    dtl_pages pages;     /* hugetlb, THP or small */
    bool already_placed; /* it reuses pages that could not be punched out */
    bool has_policy;     /* a NUMA policy was set, which must not outlive it */
};

/* Touches nothing. `bytes` is not zero; `options` holds valid values, and defaults where zero. */
MUST_CHECK dtl_status span_alloc(size_t bytes, const dtl_alloc_options *options, struct span *span);

/* Puts a segment's pages under the caller's own range, keeping the contents: see dtl_adopt. */
MUST_CHECK dtl_status span_adopt(void *data, size_t bytes, struct span *span);

/* Gives the pages back to the system; those of an adopted span, to their owner. */
void span_free(const struct span *span);

/*
 * Call when the span becomes reachable. Collapses what was touched, moving nothing to another NUMA
 * node, and leaves the rest to collapse_pending. What cannot be collapsed stays on small pages.
 */
void span_settle(const struct span *span);

/* The rest is for the allocator itself. */

/* Each use has segments of its own. */
enum span_use { SPAN_FOR_ARRAY, SPAN_FOR_HEAP, SPAN_FOR_ADOPTION };

struct span_request {
    enum span_use use;
    size_t bytes;
    size_t alignment; /* if more than a page's */
    dtl_pages pages;  /* these three may be left to the settings */
    size_t page_size;
    dtl_placement placement;
    unsigned node; /* for DTL_PLACE_LOCAL */
};

MUST_CHECK dtl_status span_obtain(struct span_request request, struct span *span);

/* Takes back any whole pages of what span_obtain gave. */
void span_release(const struct span *span);

/* Describes a range inside a segment. */
struct span span_of_range(const struct segment *segment, char *data, size_t bytes);

/* Describes a range that a user passed, if it is allocated memory of ours. */
MUST_CHECK dtl_status span_locate(const void *data, size_t bytes, struct span *range);

/* Makes the one segment of a fixed heap. */
MUST_CHECK dtl_status span_fix_heap(void);

#endif
