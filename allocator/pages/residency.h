/* Which pages exist, and on which NUMA node. Nothing here makes a page that was not there. */
#ifndef ALLOCATOR_PAGES_RESIDENCY_H
#define ALLOCATOR_PAGES_RESIDENCY_H

#include "allocator/pages/span.h"

/* Receives each run of resident bytes, cut to the range. */
typedef void resident_visitor(void *context, char *start, size_t bytes);

/* Also maps here the pages that only a peer has touched, so that page tables tell the truth. */
MUST_CHECK dtl_status residency_visit(const struct span *range, resident_visitor *visit,
                                      void *context);

/* Adds to node_bytes[n], for n below `nodes`, the bytes on the node that the kernel numbers n. */
MUST_CHECK dtl_status residency_by_numa(const struct span *range, size_t *node_bytes, size_t nodes);

/* Whether the range is known to have pages on two nodes or more. */
bool residency_is_mixed(const struct span *range);

#endif
