#ifndef BENCH_RAW_MPI_H
#define BENCH_RAW_MPI_H

#include "tools/dtl-bench/contender.h"

/* Raw windows from MPI_Win_create and from MPI_Win_allocate. */
extern const struct contender created_window_contender, allocated_window_contender;

/* MPI_Send, MPI_Recv and MPI_Barrier. */
extern const struct contender two_sided_contender;

#endif
