/*
 * dtl_put_start returns, however many are in flight, while its target serves nothing.
 * layouts: nodes
 * env: DTL_PROGRESS=off
 */
#include "test/support/job.h"

#include <signal.h>
#include <unistd.h>

enum { PUTS = 200 };

int main(void)
{
    /* Both ranks are on this machine, so a signal can wake the target with no call of MPI. */
    sigset_t wake;
    sigemptyset(&wake);
    sigaddset(&wake, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &wake, NULL);
    test_start();
    pid_t target = (pid_t)job_max(dtl_rank() == 1 ? getpid() : 0);
    /* With a window of its own: Open MPI 5 asks the target about a dynamic one at each put. */
    dtl_array *array = zeroed_array(LARGE_ARRAY);
    static uint64_t values[PUTS];
    static dtl_request requests[PUTS];
    if (dtl_rank() == 0) { /* MPI may set up its connection at the first access */
        CHECK_OK(dtl_put(dtl_at(array, 1, 0), values, sizeof values[0]));
        CHECK_OK(dtl_flush(1));
    }
    CHECK_OK(dtl_barrier());

    if (dtl_rank() == 0) {
        usleep(50000); /* for the target to leave the barrier; too short only weakens the test */
        for (size_t i = 0; i < PUTS; i++) {
            values[i] = i + 1;
            CHECK_OK(dtl_put_start(dtl_at(array, 1, i * sizeof values[i]), &values[i],
                                   sizeof values[i], &requests[i]));
        }
        CHECK_EQUAL(kill(target, SIGUSR1), 0);
        for (size_t i = 0; i < PUTS; i++)
            CHECK_OK(dtl_wait(&requests[i], DTL_FOREVER));
    } else {
        int received;
        CHECK_EQUAL(sigwait(&wake, &received), 0);
    }
    CHECK_OK(dtl_barrier());
    for (size_t i = 0; dtl_rank() == 1 && i < PUTS; i++)
        CHECK_EQUAL(((uint64_t *)dtl_data(array))[i], i + 1);
    return test_finish();
}
