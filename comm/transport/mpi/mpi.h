/* What the files of the mpi transport share. */
#ifndef COMM_TRANSPORT_MPI_MPI_H
#define COMM_TRANSPORT_MPI_MPI_H

#include "comm/transport/transport.h"
#include "util/backoff.h"

/* Counts operations on a target, and wakes its progress thread. */
void mpi_announce(const struct target *target, uint64_t operations, uint64_t bytes);

/*
 * Sets `status` by a one-sided call. Open MPI reads a target's list of attachments without its
 * lock, and misses a live one while another is added; the call has then done nothing, and is
 * repeated.
 */
#define ISSUE_MPI(status, function, ...)                                                           \
    for (int tries = 1;                                                                            \
         ((status) = CALL_MPI(function, __VA_ARGS__)) == DTL_ERR_MPI && mpi_may_repeat(tries);     \
         tries++)                                                                                  \
    backoff_yield()

static inline bool mpi_may_repeat(int tries)
{
    enum { MOST_TRIES = 100 };
    return mpi_call_error_class() == MPI_ERR_RMA_RANGE && tries < MOST_TRIES;
}

MPI_Datatype mpi_type_of(dtl_type type);
MPI_Op mpi_op_of(dtl_op op);

dtl_status mpi_atomic(const struct target *at, dtl_type type, dtl_op op, const void *operand,
                      void *old);
dtl_status mpi_compare_swap(const struct target *at, dtl_type type, const void *expected,
                            const void *desired, void *old);

dtl_status mpi_move(const struct target *target, struct extents extents, const void *from,
                    void *to);
/* Whether mpi_update would go word by word, through the target's own transport. */
bool mpi_updates_singly(const struct target *target, dtl_type type, dtl_op op, bool fetches);
dtl_status mpi_update(const struct target *target, struct extents extents, dtl_type type, dtl_op op,
                      const void *operands, void *old);

#endif
