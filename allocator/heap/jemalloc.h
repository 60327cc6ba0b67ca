/* jemalloc, with arenas of our own for each NUMA node. Only this module calls it. */
#ifndef ALLOCATOR_HEAP_JEMALLOC_H
#define ALLOCATOR_HEAP_JEMALLOC_H

#include "util/compiler.h"

#include <dtl/status.h>

/*
 * jemalloc's automatic tcaches mix the blocks of all arenas, so every call names an explicit one.
 * One serves one thread and one NUMA node at a time.
 */
typedef int jemalloc_tcache;

extern const jemalloc_tcache NO_TCACHE;

/* NO_TCACHE if jemalloc has no more. */
jemalloc_tcache jemalloc_tcache_create(void);
void jemalloc_tcache_destroy(jemalloc_tcache tcache);

/* The size of the block that a request gets. `bytes` is not zero; `alignment` may be. */
size_t jemalloc_round_size(size_t bytes, size_t alignment);
size_t jemalloc_block_size(const void *data);

MUST_CHECK dtl_status jemalloc_alloc(unsigned numa, jemalloc_tcache tcache, size_t bytes,
                                     size_t alignment, void **data);
/* Quicker, once jemalloc_alloc has made the arena. Fills `blocks` from the end; gives how many. */
size_t jemalloc_alloc_more(unsigned numa, jemalloc_tcache tcache, size_t bytes, void **blocks,
                           size_t count);

void jemalloc_free(jemalloc_tcache tcache, void *data);
/* Quicker, as jemalloc need not look the size up. */
void jemalloc_free_sized(jemalloc_tcache tcache, void *data, size_t bytes);

/* In live blocks and tcaches. */
size_t jemalloc_used_bytes(void);

/* Forgets every block. No tcache may be left. */
void jemalloc_reset(void);

/* Takes back the extents that an arena kept because two threads were freeing to it at once. */
void jemalloc_purge(void);

#endif
