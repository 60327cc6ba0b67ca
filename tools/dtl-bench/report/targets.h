/* The speeds that DTL aims for, and how the results stand against them. */
#ifndef BENCH_TARGETS_H
#define BENCH_TARGETS_H

#include "tools/dtl-bench/report/results.h"

#include <stdbool.h>

struct comparison {
    const struct figure *figure;
    char baseline[3 * NAME_BYTES];
    double baseline_cost;
    double ratio;  /* the baseline's cost over the figure's: above 1, DTL is faster */
    double target; /* the least ratio wanted; 0 where it is only shown */
    /* "met", "missed", "shown", or "close": missed by the medians but not by the quartiles. */
    const char *verdict;
};

/* Start with a zeroed cursor. Targets whose figures were not measured are left out. */
struct comparison_cursor {
    size_t figure, target;
};

bool next_comparison(struct comparison_cursor *cursor, struct comparison *comparison);

#endif
