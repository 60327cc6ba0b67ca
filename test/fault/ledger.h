/* What DTL holds at the moment, as counted by the wrappers. */
#ifndef TEST_FAULT_LEDGER_H
#define TEST_FAULT_LEDGER_H

#include <stdatomic.h>

enum holding {
    HELD_BLOCKS, /* from malloc and its kin */
    HELD_MAPPED_BYTES,
    HELD_DESCRIPTORS,
    HELD_THREADS,
    HELD_HWLOC_OBJECTS,
    HELD_MPI_OBJECTS, /* communicators, groups and datatypes */
    HELD_WINDOWS,
    HOLDINGS
};

extern atomic_long ledger[HOLDINGS];

#endif
