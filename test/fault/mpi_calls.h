#ifndef TEST_FAULT_MPI_CALLS_H
#define TEST_FAULT_MPI_CALLS_H

#include <stdbool.h>

/* While set, on every rank, these fail: which DTL must survive. */
extern bool refuse_created_windows;
extern bool refuse_dynamic_windows;

#endif
