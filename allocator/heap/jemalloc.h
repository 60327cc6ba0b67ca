/* jemalloc, with arenas of our own for each NUMA node. Only this module calls it. */
#ifndef ALLOCATOR_HEAP_JEMALLOC_H
#define ALLOCATOR_HEAP_JEMALLOC_H

#include "util/compiler.h"

#include <dtl/status.h>

/*
 * jemalloc's own thread caches mix the blocks of all arenas, so every call names one of these.
 * One serves one thread and one node at a time.
 */
typedef int arena_cache;

extern const arena_cache ARENA_NO_CACHE;

/* ARENA_NO_CACHE if jemalloc has no more. */
arena_cache arena_cache_create(void);
void arena_cache_destroy(arena_cache cache);

/* The size of the block that a request gets. `bytes` is not zero; `alignment` may be. */
size_t arena_round_size(size_t bytes, size_t alignment);
size_t arena_block_size(const void *data);

MUST_CHECK dtl_status arena_alloc(unsigned node, arena_cache cache, size_t bytes, size_t alignment,
                                  void **data);
void arena_free(arena_cache cache, void *data);
/* Quicker, as jemalloc need not look the size up. */
void arena_free_sized(arena_cache cache, void *data, size_t bytes);

/* In live blocks and caches. */
size_t arenas_used_bytes(void);

/* Forgets every block. No cache may be left. */
void arenas_reset(void);

/* Takes back the extents that an arena kept because two threads were freeing to it at once. */
void arenas_purge(void);

#endif
