/* Which pages exist, and on which NUMA node. Nothing here makes a page that was not there. */
#ifndef ALLOCATOR_PAGES_RESIDENCY_H
#define ALLOCATOR_PAGES_RESIDENCY_H

#include "allocator/pages/span.h"

/* Receives each run of resident bytes, cut to the range. */
typedef void resident_visitor(void *context, char *start, size_t bytes);

/* Also maps here the pages that only a peer has touched, so that page tables tell the truth. */
MUST_CHECK dtl_status residency_visit(const struct span *range, resident_visitor *visit,
                                      void *context);

/* Adds to numa_bytes[n] the bytes on the kernel's NUMA node n, for n below `numa_limit`. */
MUST_CHECK dtl_status residency_by_numa(const struct span *range, size_t *numa_bytes,
                                        size_t numa_limit);

/* Whether the range is known to have pages on two NUMA nodes or more. */
bool residency_is_mixed(const struct span *range);

#endif
