/* Lines on standard error, each written whole and marked with the rank. */
#ifndef UTIL_LOG_H
#define UTIL_LOG_H

#include "util/compiler.h"

#include <stdatomic.h>

enum log_level { LOG_ERROR, LOG_WARN, LOG_INFO, LOG_DEBUG };

/* Call while no other thread logs. A negative rank is left out of the lines. */
void log_configure(enum log_level level, int rank);

/* The configured rank. Safe in a signal handler. */
int log_rank(void);

/* Keeps errno. */
PRINTF_LIKE(2) void log_line(enum log_level level, const char *format, ...);

/* Warns the first time it is called with `said`, a static flag that belongs to the warning. */
PRINTF_LIKE(2) void log_warn_once(atomic_flag *said, const char *format, ...);

#endif
