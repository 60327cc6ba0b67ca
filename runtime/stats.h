/* The report that DTL_STATS=on asks for. */
#ifndef RUNTIME_STATS_H
#define RUNTIME_STATS_H

/* Prints this rank's counters and memory use on standard error. Call before anything is released.
 */
void stats_print(void);

#endif
