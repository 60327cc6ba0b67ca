/* Cases about DTL alone: how it grows with regions and ranks, and what it costs when idle. */
#ifndef BENCH_GROWTH_H
#define BENCH_GROWTH_H

#include "tools/dtl-bench/trial.h"

extern const struct bench_case regions_case, commit_case, idle_memory_case, idle_thread_case;

/* Calls dtl_init, and notes for idle_memory_case what that took. */
void start_dtl_and_weigh_it(void);

#endif
