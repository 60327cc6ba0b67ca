/* Writes the results to standard output. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include <stddef.h>

typedef void report_writer(void);

report_writer write_table, write_csv, write_json;

/* Every sample, for results_read. */
report_writer write_samples;

#endif
