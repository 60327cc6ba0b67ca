/*
 * Each thread's stacks of small free blocks. jemalloc's fast path serves only its default arenas,
 * and mallocx with an arena and a cache costs several times as much, so these stand in front.
 */
#ifndef ALLOCATOR_THREAD_CACHE_H
#define ALLOCATOR_THREAD_CACHE_H

#include "allocator/arena.h"
#include "allocator/block_map.h"

enum { CACHED_BYTES = 1024, CACHE_QUANTUM = 16, CACHE_DEPTH = 31 };

struct block_stack {
    size_t count;
    void *blocks[CACHE_DEPTH];
};

struct thread_cache {
    /* The segment of the latest free. */
    uintptr_t base;
    size_t bytes;
    const _Atomic uint64_t *block_map;

    unsigned node; /* of every block in it */
    bool open;
    arena_cache behind;
    uint8_t class_of_quanta[CACHED_BYTES / CACHE_QUANTUM + 1];
    struct block_stack stacks[BLOCK_CLASS_LIMIT]; /* by size class; number 0 stays empty */
    struct thread_cache *next, **link;
};

/* Never NULL. One that is not open holds nothing and takes nothing. */
extern INTERNAL FAST_THREAD_LOCAL struct thread_cache *this_thread_cache;

/* NULL if it has none of that size. */
static ALWAYS_INLINE void *thread_cache_pop(size_t bytes)
{
    if (unlikely(bytes > CACHED_BYTES))
        return NULL;
    struct thread_cache *cache = this_thread_cache;
    struct block_stack *stack =
        &cache->stacks[cache->class_of_quanta[(bytes + CACHE_QUANTUM - 1) / CACHE_QUANTUM]];
    return likely(stack->count > 0) ? stack->blocks[--stack->count] : NULL;
}

static ALWAYS_INLINE bool block_stack_ends_with(const struct block_stack *stack, const void *data)
{
    return stack->count > 0 && stack->blocks[stack->count - 1] == data;
}

/* Takes any pointer. False if it is anything but a small block that the cache has room for. */
static ALWAYS_INLINE bool thread_cache_push(void *data)
{
    struct thread_cache *cache = this_thread_cache;
    size_t offset = (uintptr_t)data - cache->base;
    if (unlikely(offset >= cache->bytes))
        return false;
    struct block_entry entry = block_entry_load(&cache->block_map[offset / BLOCK_MAP_GRAIN]);
    if (unlikely(entry.kind >= BLOCK_CLASS_LIMIT || entry.node != cache->node ||
                 !block_starts_at(entry, data)))
        return false;
    struct block_stack *stack = &cache->stacks[entry.kind];
    if (unlikely(stack->count == CACHE_DEPTH || block_stack_ends_with(stack, data)))
        return false;
    stack->blocks[stack->count++] = data;
    return true;
}

/* This thread's, opened for `node`. Without memory for one it is a closed one. */
struct thread_cache *thread_cache_open(unsigned node);

/* Gives this thread's blocks back to their arena. */
void thread_cache_close(void);

/* The same for every thread. None may be using the heap. */
void thread_caches_close(void);

#endif
