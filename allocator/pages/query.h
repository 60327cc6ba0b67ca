/* What the kernel says of a range inside an array or heap block. Places no page. */
#ifndef ALLOCATOR_PAGES_QUERY_H
#define ALLOCATOR_PAGES_QUERY_H

#include "allocator/pages/span.h"

/* For any part of a segment, allocated or not. */
MUST_CHECK dtl_status pages_query_span(const struct span *range, dtl_page_info *info);

#endif
