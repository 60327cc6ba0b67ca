#include "util/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum { LINE_BYTES = 1280 };

static enum log_level most_verbose = LOG_WARN;
static int own_rank = -1;

void log_configure(enum log_level level, int rank)
{
    most_verbose = level;
    own_rank = rank;
}

int log_rank(void)
{
    return own_rank;
}

static void write_line(enum log_level level, const char *format, va_list arguments)
{
    if (level > most_verbose)
        return;
    int saved_errno = errno;
    const char *label = level == LOG_WARN ? "warning: " : "";
    char line[LINE_BYTES];
    size_t length =
        (size_t)(own_rank < 0 ? snprintf(line, sizeof line, "dtl: %s", label)
                              : snprintf(line, sizeof line, "dtl[%d]: %s", own_rank, label));
    int text_length = vsnprintf(line + length, sizeof line - length, format, arguments);
    if (text_length > 0)
        length = min_size(length + (size_t)text_length, sizeof line - 1);
    line[length++] = '\n';

    /* One write, so that lines of different ranks and threads do not interleave. */
    while (write(STDERR_FILENO, line, length) < 0 && errno == EINTR)
        continue;
    errno = saved_errno;
}

void log_line(enum log_level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(level, format, arguments);
    va_end(arguments);
}

void log_warn_once(atomic_flag *said, const char *format, ...)
{
    if (atomic_flag_test_and_set(said))
        return;
    va_list arguments;
    va_start(arguments, format);
    write_line(LOG_WARN, format, arguments);
    va_end(arguments);
}
