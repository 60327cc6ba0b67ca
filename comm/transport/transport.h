/*
 * Transports: the ways to reach a target. Callers have checked their arguments and the range.
 *
 *   shm     the memory is mapped here
 *   mpi     through a window
 *   relay   by messages that the owner serves, where neither of those can be had
 */
#ifndef COMM_TRANSPORT_TRANSPORT_H
#define COMM_TRANSPORT_TRANSPORT_H

#include "comm/progress/request.h"
#include "comm/transport/mpi/window.h"

#include <dtl/atomic.h>

/* A contiguous run of a region's bytes, and the way there. */
struct target {
    const struct transport *transport;
    int rank;
    size_t bytes;
    char *mapped;          /* shm */
    struct window *window; /* mpi */
    int window_rank;       /* mpi */
    uint64_t displacement; /* mpi; for the relay, the address in the owner's process */
};

/* Some of a target's bytes. */
struct extent {
    size_t offset;
    size_t bytes;
};

/* Extents of one target that rise, are not empty and do not overlap. Local bytes lie end to end. */
struct extents {
    const struct extent *list;
    size_t count;
};

/* Adds to a list, or to its last extent if the two touch. */
static inline void extent_append(struct extent *list, size_t *count, size_t offset, size_t bytes)
{
    if (*count > 0 && list[*count - 1].offset + list[*count - 1].bytes == offset)
        list[*count - 1].bytes += bytes;
    else
        list[(*count)++] = (struct extent){offset, bytes};
}

struct transport {
    /*
     * Start moving target->bytes. The local buffer is busy until `inflight` is finished or, if
     * that is NULL, until a flush. A put is complete at the target after a flush.
     */
    dtl_status (*put)(const struct target *to, const void *from, struct requests *requests);
    dtl_status (*get)(void *to, const struct target *from, struct requests *requests);

    /* As dtl_atomic and dtl_compare_swap, on an aligned word. `operand` is never NULL. */
    dtl_status (*atomic)(const struct target *at, dtl_type type, dtl_op op, const void *operand,
                         void *old);
    dtl_status (*compare_swap)(const struct target *at, dtl_type type, const void *expected,
                               const void *desired, void *old);

    /*
     * Bulk operations, whose local buffers are busy until a flush. shm has none, since callers
     * work on mapped memory themselves.
     *
     * `move` puts `from` or, if that is NULL, gets into `to`. The relay lacks it.
     * `update` is `atomic` on each word of the extents.
     */
    dtl_status (*move)(const struct target *target, struct extents extents, const void *from,
                       void *to);
    dtl_status (*update)(const struct target *target, struct extents extents, dtl_type type,
                         dtl_op op, const void *operands, void *old);
};

extern const struct transport shm_transport;
extern const struct transport mpi_transport;
extern const struct transport serialized_atomic_transport; /* atomics only: see mpi_turns.h */
extern const struct transport am_transport;

#endif
