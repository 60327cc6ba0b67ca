/*
 * The report that DTL_STATS=on asks for. Call these only then: they ask the kernel about
 * each page.
 */
#ifndef RUNTIME_STATS_H
#define RUNTIME_STATS_H

#include "allocator/pages/span.h"

/* Call before an array's pages are freed, since most programs free them all before finalize. */
void stats_count_freed(const struct span *span);

/*
 * Prints this rank's counters and memory use on standard error. Call before anything is
 * released.
 */
void stats_print(void);

#endif
