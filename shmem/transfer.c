#include "shmem/transfer.h"

#include "shmem/atomic.h"
#include "shmem/globals.h"

#include <dtl.h>

#include <string.h>

/* An empty transfer may have any addresses, but still needs a running library and a PE. */
static bool is_empty(const char *call, size_t bytes, const void *local, const char *name, int pe)
{
    require_running(call);
    require_pe(call, pe, job.pe_count);
    if (bytes == 0)
        return true;
    require_pointer(call, local, name);
    return false;
}

static __attribute__((noinline)) void put_unmapped(const char *call, void *dest, const void *source,
                                                   size_t bytes, int pe, enum completion completion)
{
    if (is_empty(call, bytes, source, "source", pe))
        return;
    dtl_gptr to = region_locate(call, dest, bytes, pe);
    require_dtl(call, completion == ON_RETURN ? dtl_put(to, source, bytes)
                                              : dtl_put_start(to, source, bytes, NULL));
}

static __attribute__((noinline)) void get_unmapped(const char *call, void *dest, const void *source,
                                                   size_t bytes, int pe, enum completion completion)
{
    if (is_empty(call, bytes, dest, "dest", pe))
        return;
    if (globals_are_constant(source, bytes)) {
        memcpy(dest, source, bytes);
        return;
    }
    dtl_gptr from = region_locate(call, source, bytes, pe);
    require_dtl(call, completion == ON_RETURN ? dtl_get(dest, from, bytes)
                                              : dtl_get_start(dest, from, bytes, NULL));
}

/*
 * A PE may copy within its own object. A word is stored once: memmove may store a small block
 * twice, and the second store would undo what a PE that saw the first has done to a flag.
 */
static ALWAYS_INLINE void copy(void *to, const void *from, size_t bytes)
{
    if (bytes == 8)
        memmove(to, from, 8);
    else if (bytes == 4)
        memmove(to, from, 4);
    else if (bytes == 2)
        memmove(to, from, 2);
    else
        memmove(to, from, bytes);
}

void transfer_put(const char *call, void *dest, const void *source, size_t count, size_t width,
                  int pe, enum completion completion)
{
    size_t bytes = bytes_of(call, count, width);
    void *mapped = region_map(dest, bytes, pe);
    if (likely(mapped && source))
        copy(mapped, source, bytes);
    else
        put_unmapped(call, dest, source, bytes, pe, completion);
}

void transfer_get(const char *call, void *dest, const void *source, size_t count, size_t width,
                  int pe, enum completion completion)
{
    size_t bytes = bytes_of(call, count, width);
    const void *mapped = region_map(source, bytes, pe);
    if (likely(mapped && dest))
        copy(dest, mapped, bytes);
    else
        get_unmapped(call, dest, source, bytes, pe, completion);
}

/* The bytes that the elements at one end of a strided transfer lie in. */
struct extent {
    ptrdiff_t step;  /* from one element to the next */
    ptrdiff_t first; /* the first element's offset: not zero if the step is negative */
    size_t bytes;
};

static struct extent extent_of(const char *call, ptrdiff_t stride, struct strides strides)
{
    ptrdiff_t step = 0, reach = 0;
    if (strides.count > 1 &&
        (__builtin_mul_overflow(stride, strides.width, &step) ||
         __builtin_mul_overflow(step, strides.count - 1, &reach) || reach == PTRDIFF_MIN))
        die(call, "%zu elements at a stride of %td exceed the address space; check both",
            strides.count, stride);
    return (struct extent){step, reach < 0 ? -reach : 0,
                           (size_t)(reach < 0 ? -reach : reach) + strides.width};
}

static ALWAYS_INLINE void copy_elements(char *to, ptrdiff_t to_step, const char *from,
                                        ptrdiff_t from_step, size_t count, size_t width)
{
    for (ptrdiff_t i = 0; (size_t)i < count; i++)
        copy(to + i * to_step, from + i * from_step, width);
}

/* A constant width turns each copy into one move. */
static void copy_strided(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
                         struct strides strides)
{
    if (strides.width == 8)
        copy_elements(to, to_step, from, from_step, strides.count, 8);
    else if (strides.width == 4)
        copy_elements(to, to_step, from, from_step, strides.count, 4);
    else
        copy_elements(to, to_step, from, from_step, strides.count, strides.width);
}

void transfer_put_strided(const char *call, void *dest, const void *source, struct strides strides,
                          int pe)
{
    if (is_empty(call, strides.count, source, "source", pe))
        return;
    struct extent remote = extent_of(call, strides.dest, strides);
    ptrdiff_t local_step = extent_of(call, strides.source, strides).step;
    const char *lowest = (char *)dest - remote.first;
    char *mapped = region_map(lowest, remote.bytes, pe);
    if (mapped) {
        copy_strided(mapped + remote.first, remote.step, source, local_step, strides);
        return;
    }
    dtl_gptr to = dtl_gptr_add(region_locate(call, lowest, remote.bytes, pe), remote.first);
    dtl_dimension line = {strides.count, remote.step, local_step};
    require_dtl(call, dtl_put_strided(to, source, strides.width, &line, 1));
}

void transfer_get_strided(const char *call, void *dest, const void *source, struct strides strides,
                          int pe)
{
    if (is_empty(call, strides.count, dest, "dest", pe))
        return;
    struct extent remote = extent_of(call, strides.source, strides);
    ptrdiff_t local_step = extent_of(call, strides.dest, strides).step;
    const char *lowest = (const char *)source - remote.first;
    const char *mapped = region_map(lowest, remote.bytes, pe);
    if (!mapped && globals_are_constant(lowest, remote.bytes))
        mapped = lowest;
    if (mapped) {
        copy_strided(dest, local_step, mapped + remote.first, remote.step, strides);
        return;
    }
    dtl_gptr from = dtl_gptr_add(region_locate(call, lowest, remote.bytes, pe), remote.first);
    dtl_dimension line = {strides.count, remote.step, local_step};
    require_dtl(call, dtl_get_strided(dest, from, strides.width, &line, 1));
}

void transfer_put_signal(const char *call, void *dest, const void *source, size_t count,
                         size_t width, uint64_t *word, uint64_t signal, int operation, int pe)
{
    if (operation != SHMEM_SIGNAL_SET && operation != SHMEM_SIGNAL_ADD)
        die(call, "%d is no signal operation; pass SHMEM_SIGNAL_SET or SHMEM_SIGNAL_ADD",
            operation);
    dtl_op op = operation == SHMEM_SIGNAL_SET ? DTL_SWAP : DTL_ADD;
    size_t bytes = bytes_of(call, count, width);
    if (bytes == 0 || region_map(dest, bytes, pe)) {
        transfer_put(call, dest, source, bytes, 1, pe, ON_RETURN);
        atomic_thread_fence(memory_order_release); /* pairs with the load of whoever waits */
        /* MPI may hold an update back until a flush, but not one whose old value it returned. */
        atomic_update(call, op, word, &signal, &(uint64_t){0}, sizeof signal, pe);
        return;
    }
    dtl_gptr to = region_locate(call, dest, bytes, pe);
    dtl_gptr signal_at = region_locate(call, word, sizeof *word, pe);
    require_aligned(call, word, sizeof *word);
    require_pointer(call, source, "source");
    require_dtl(call, dtl_put_signal(to, source, bytes, signal_at, op, signal));
}
