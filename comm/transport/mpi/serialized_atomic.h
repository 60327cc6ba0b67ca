/*
 * Atomics through an MPI that crashes on a 64-bit compare-and-swap to the caller's own rank. There
 * the owner does it in two steps, and every update of an 8-byte word takes its turn at a ticket
 * lock of the owner's, so that none comes between them. The tickets have 32 bits, which work.
 */
#ifndef COMM_TRANSPORT_MPI_SERIALIZED_ATOMIC_H
#define COMM_TRANSPORT_MPI_SERIALIZED_ATOMIC_H

#include <stdint.h>

/* In each rank's control block, attached to the window for segments. */
struct turns {
    uint32_t next;
    uint32_t serving;
};

#endif
