#include "comm/progress/wait.h"

#include "comm/progress/progress.h"
#include "util/backoff.h"
#include "util/log.h"

#include <dtl/runtime.h>

/* About two microseconds: long enough for a peer that is running, cheap if it is not. */
enum { SPINS = 48 };

#define YIELD_SECONDS 2e-3
#define LONGEST_SLEEP_SECONDS 500e-6
/* A sleep lasts at most this share of the wait so far, which bounds what it adds. */
#define SLEEP_SHARE (1.0 / 64)
#define LONG_WAIT_SECONDS 10.0

double wait_default_timeout;

void wait_configure(double default_timeout)
{
    wait_default_timeout = default_timeout;
}

static dtl_status fail_timeout(const struct waiter *waiter)
{
    if (waiter->kind == WAIT_CALLERS_TIMEOUT)
        return fail(DTL_ERR_TIMEOUT,
                    "timed out after %g s waiting for %s; try again or allow longer",
                    waiter->timeout, waiter->what);
    return fail(DTL_ERR_TIMEOUT,
                "timed out after %g s waiting for %s; check that every rank gets there, or raise "
                "DTL_TIMEOUT",
                waiter->timeout, waiter->what);
}

static void warn_of_long_wait(struct waiter *waiter, double waited)
{
    if (waiter->has_warned)
        return;
    waiter->has_warned = true;
    log_line(LOG_WARN, "still waiting for %s after %.3g s; %s", waiter->what, waited,
             waiter->kind == WAIT_UNINTERRUPTIBLE
                 ? "MPI cannot interrupt this, and the target may need to call DTL or MPI"
             : waiter->kind == WAIT_DEFAULT_TIMEOUT ? "set DTL_TIMEOUT to make this an error"
                                                    : "the call was given no timeout");
}

dtl_status wait_step(struct waiter *waiter)
{
    if (waiter->spins < SPINS && waiter->timeout > 0) {
        waiter->spins++;
        backoff_spin();
        return DTL_OK;
    }
    double now = clock_seconds();
    if (waiter->start == 0) {
        waiter->start = now;
        progress_poll();
        return DTL_OK;
    }
    double waited = now - waiter->start;
    if (waited >= waiter->timeout && waiter->kind != WAIT_UNINTERRUPTIBLE)
        return fail_timeout(waiter);
    if (waited >= (waiter->timeout < DTL_FOREVER ? waiter->timeout : LONG_WAIT_SECONDS))
        warn_of_long_wait(waiter, waited);

    /* A sleeping rank would slow the accesses that peers make through MPI. */
    if (waited < YIELD_SECONDS || progress_is_in_demand(now))
        backoff_yield();
    else if (waited * SLEEP_SHARE < LONGEST_SLEEP_SECONDS)
        backoff_sleep(waited * SLEEP_SHARE);
    else
        backoff_sleep(LONGEST_SLEEP_SECONDS);
    progress_poll();
    return DTL_OK;
}

dtl_status wait_request(MPI_Request *request, struct waiter *waiter)
{
    for (;;) {
        int done = 0;
        dtl_status status = CALL_MPI(MPI_Test, request, &done, MPI_STATUS_IGNORE);
        if (status == DTL_OK && !done)
            status = wait_step(waiter);
        if (status != DTL_OK || done)
            return status;
    }
}

double dtl_default_timeout(void)
{
    return world_is_running() ? wait_default_timeout : DTL_FOREVER;
}
