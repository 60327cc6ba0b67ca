/* Atomics on one word, as transport.h describes them. */
#ifndef COMM_TRANSPORT_MPI_ATOMIC_H
#define COMM_TRANSPORT_MPI_ATOMIC_H

#include "comm/transport/transport.h"

MPI_Datatype mpi_type_of(dtl_type type);
MPI_Op mpi_op_of(dtl_op op);

dtl_status mpi_atomic(const struct target *at, dtl_type type, dtl_op op, const void *operand,
                      void *old);
dtl_status mpi_compare_swap(const struct target *at, dtl_type type, const void *expected,
                            const void *desired, void *old);

#endif
