/* The timed loops of the heap cases. As with loops.h, a contender defines the two operations. */
#ifndef BENCH_HEAP_LOOPS_H
#define BENCH_HEAP_LOOPS_H

#include "tools/dtl-bench/contender.h"

static ALWAYS_INLINE void *alloc_block(size_t bytes);
static ALWAYS_INLINE void free_block(void *block);

static ALWAYS_INLINE void *touched_block(size_t bytes)
{
    void *block = alloc_block(bytes);
    *(volatile char *)block = 1;
    return block;
}

static void loop_cycle(size_t bytes, long repeats)
{
    for (long i = 0; i < repeats; i++)
        free_block(touched_block(bytes));
}

static void loop_alloc_all(void **blocks, size_t count, size_t bytes)
{
    for (size_t i = 0; i < count; i++)
        blocks[i] = touched_block(bytes);
}

static void loop_free_all(void **blocks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free_block(blocks[i]);
}

static void loop_replace(void **blocks, const struct replacement *steps, size_t count)
{
    for (const struct replacement *step = steps; step < steps + count; step++) {
        free_block(blocks[step->index]);
        blocks[step->index] = touched_block(step->bytes);
    }
}

static const struct heap_loops heap_loops = {
    .cycle = loop_cycle,
    .alloc_all = loop_alloc_all,
    .free_all = loop_free_all,
    .replace = loop_replace,
};

#endif
