/*
 * Atomics through an MPI that crashes on a 64-bit compare-and-swap to the caller's own rank. There
 * the owner does it in two steps, and every update of an 8-byte word takes its turn at a ticket
 * lock of the owner's, so that none comes between them. The tickets have 32 bits, which work.
 */
#ifndef COMM_TRANSPORT_MPI_SERIALIZED_ATOMIC_H
#define COMM_TRANSPORT_MPI_SERIALIZED_ATOMIC_H

#include "comm/transport/transport.h"

/* For the atomics of such an MPI, in place of mpi_transport. */
extern const struct transport serialized_atomic_transport;

/* Every rank calls it, once the windows are open. */
MUST_CHECK dtl_status serialized_atomics_start(void);

#endif
