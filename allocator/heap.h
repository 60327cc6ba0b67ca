/* The heap: jemalloc arenas of our own, one a NUMA node, on segments that grow on demand. */
#ifndef ALLOCATOR_HEAP_H
#define ALLOCATOR_HEAP_H

#include "util/compiler.h"

#include <dtl/status.h>

/* `bytes` may be zero. `alignment` is a power of two, or 0 for malloc's. */
MUST_CHECK dtl_status heap_alloc(size_t bytes, size_t alignment, void **data);

/* `data` came from heap_alloc. */
void heap_free(void *data);

#endif
