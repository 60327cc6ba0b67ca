/* What the files of the mpi transport share. */
#ifndef COMM_TRANSPORT_MPI_H
#define COMM_TRANSPORT_MPI_H

#include "comm/transport/transport.h"

/* Counts operations on a target, and wakes its progress thread. */
void mpi_announce(const struct target *target, uint64_t operations, uint64_t bytes);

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
