/* Plain jemalloc, linked so that it is this program's malloc. */
#include "tools/dtl-bench/heap_loops.h"
#include "tools/dtl-bench/program.h"

#include <stdlib.h>

#include <jemalloc/jemalloc.h>

static ALWAYS_INLINE void *alloc_block(size_t bytes)
{
    void *block = malloc(bytes);
    if (!block)
        die("out of memory");
    return block;
}

static ALWAYS_INLINE void free_block(void *block)
{
    free(block);
}

static uint64_t bytes_from_jemalloc(void)
{
    uint64_t bytes = 0;
    size_t size = sizeof bytes;
    mallctl("thread.allocated", &bytes, &size, NULL, 0);
    return bytes;
}

static void start(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    job_join();

    uint64_t before = bytes_from_jemalloc();
    heap_loops.cycle(1, 1);
    if (bytes_from_jemalloc() == before)
        die("malloc is not jemalloc's here; link it before any other allocator");
}

static void stop(void)
{
    MPI_Finalize();
}

static const struct contender jemalloc = {"jemalloc", .cases = "heap*", .heap = &heap_loops};

const struct program program = {start, stop, (const struct contender *const[]){&jemalloc, NULL},
                                NULL};
