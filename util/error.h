/*
 * An error passes through two steps. The first code to see it words it with fail(): what, why and
 * what to do. Nothing is printed yet, because a caller may have another way. The public entry
 * point then passes its status through report(), which names the call and tells the user.
 */
#ifndef UTIL_ERROR_H
#define UTIL_ERROR_H

#include "util/compiler.h"

#include <dtl/status.h>

#include <stdbool.h>

enum { ERROR_TEXT_BYTES = 1024 };

/* `end_job` does not return. Until one is given, or with NULL, abort() ends the job. */
void error_configure(bool abort_on_error, void (*end_job)(void));

/* Records this thread's cause. The arguments may include error_cause(), and %m works. */
__attribute__((cold)) PRINTF_LIKE(1) void error_set_cause(const char *format, ...);

/* A macro, so that compilers and analysers see which status comes out. */
#define fail(status, ...) (error_set_cause(__VA_ARGS__), (dtl_status)(status))

/* The words of this thread's last fail(), for a fallback that says what it falls back from. */
const char *error_cause(void);

/* Makes the cause dtl_last_error(), and prints nothing. */
void error_keep(const char *call);

/* Keeps the cause, prints it and obeys DTL_ON_ERROR. */
__attribute__((cold)) void error_announce(const char *call);

static inline dtl_status report(const char *call, dtl_status status)
{
    if (unlikely(status != DTL_OK))
        error_announce(call);
    return status;
}

/* For calls that take a timeout: running out of it is an answer, not a fault. */
static inline dtl_status report_unless_timeout(const char *call, dtl_status status)
{
    if (status != DTL_ERR_TIMEOUT)
        return report(call, status);
    error_keep(call);
    return status;
}

/* For steps that must all run, whatever fails. */
static inline dtl_status first_error(dtl_status earlier, dtl_status later)
{
    return earlier != DTL_OK ? earlier : later;
}

/* Ends the job with one message, for a failure that cannot be undone. */
_Noreturn PRINTF_LIKE(1) void error_fatal(const char *format, ...);

/* The cause for any call made before dtl_init or after dtl_finalize. */
static inline dtl_status fail_not_running(void)
{
    return fail(DTL_ERR_STATE, "DTL is not running; make this call between dtl_init and "
                               "dtl_finalize");
}

/* The cause for a NULL argument that must not be. */
static inline dtl_status fail_null(const char *argument)
{
    return fail(DTL_ERR_INVALID, "`%s` is NULL; pass a valid address", argument);
}

/* The cause for a failed malloc of DTL's own. */
static inline dtl_status fail_malloc(const char *purpose)
{
    return fail(DTL_ERR_NO_MEMORY,
                "malloc has no memory for %s; free some or raise the "
                "process's memory limit",
                purpose);
}

#endif
