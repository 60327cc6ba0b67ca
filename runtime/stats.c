#include "runtime/stats.h"

#include "util/counters.h"
#include "util/log.h"

#include <inttypes.h>

void stats_print(void)
{
    for (dtl_counter counter = 0; dtl_counter_name(counter); counter++)
        log_line(LOG_ERROR, "stats: %s %" PRIu64, dtl_counter_name(counter),
                 dtl_counter_value(counter));
}
