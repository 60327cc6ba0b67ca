/*
 * A process can hold only one MPI and one OpenSHMEM, so the benchmark is several programs. They
 * share everything but this table, which each defines.
 */
#ifndef BENCH_PROGRAM_H
#define BENCH_PROGRAM_H

#include "tools/dtl-bench/trial.h"

struct program {
    void (*start)(void); /* starts MPI, calls job_join, then starts whatever else it needs */
    void (*stop)(void);
    const struct contender *const *contenders; /* ends with NULL */
    const struct bench_case *const *own_cases; /* ends with NULL; may be NULL */
};

extern const struct program program;

#endif
