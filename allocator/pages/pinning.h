/*
 * Memory that a network is about to pin. Pinning would fault it in as small pages, which could then
 * never be collapsed, and would meet each limit with a crash or an error that names none.
 */
#ifndef ALLOCATOR_PAGES_PINNING_H
#define ALLOCATOR_PAGES_PINNING_H

#include "allocator/pages/span.h"

/* DTL_ERR_NO_MEMORY if pinning `bytes` more would pass ulimit -l. */
MUST_CHECK dtl_status pinning_check_limit(size_t bytes);

/* What pinning a range would take from the machine's ordinary memory. */
size_t pinning_demand(const struct span *range);

/* Checks the limits, then gives the range its pages: huge ones, placed by its policy. */
MUST_CHECK dtl_status pinning_prepare(const struct span *range);

/* What is pinned of a heap segment that holds a block: all that it offers. */
struct span pinning_range_of(const struct segment *segment);

/* pinning_prepare for that range. Even a failure leaves the segment pinned until segment_unpin. */
MUST_CHECK dtl_status pinning_prepare_segment(const struct segment *segment);

#endif
