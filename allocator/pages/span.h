/* A span describes a range of a segment: as a rule, the whole pages of an array or a heap block. */
#ifndef ALLOCATOR_PAGES_SPAN_H
#define ALLOCATOR_PAGES_SPAN_H

#include "allocator/segment/segment.h"

struct span {
    char *data;
    size_t bytes; /* a multiple of page_size if span_obtain gave it */
    size_t page_size;
    const struct segment *segment; /* `data` is inside its mapping, unless the span was adopted */
    size_t segment_offset;
    dtl_pages pages;     /* hugetlb, THP or small */
    bool already_placed; /* it reuses pages that could not be punched out */
    bool has_policy;     /* a NUMA policy was set, which must not outlive it */
};

/* Describes a range inside a segment. */
static inline struct span span_of_range(const struct segment *segment, char *data, size_t bytes)
{
    struct span span = {
        .bytes = bytes,
        .page_size = segment->kind.page_size,
        .segment = segment,
        .segment_offset = (size_t)(data - segment->mapping.base),
        .pages = segment->kind.pages,
    };
    span.data = data;
    return span;
}

#endif
