#include "comm/progress/progress.h"

#include "comm/job/world.h"
#include "comm/message/message.h"
#include "comm/progress/active_message.h"
#include "comm/transport/mpi/window.h"
#include "util/backoff.h"
#include "util/log.h"

#include <dtl/runtime.h>

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#define IDLE_SLEEP_SECONDS 1.5e-3
#define BUSY_SLEEP_SECONDS 25e-6
#define WAKE_INTERVAL_SECONDS 1e-3
#define DEMAND_SECONDS 4e-3

/* Over TCP one access takes several turns of MPI's progress engine. */
enum { MESSAGES_PER_POLL = 16, BUSY_POLLS = 4, TIMER_SLACK_NANOSECONDS = 1000 };

static pthread_mutex_t mode_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic dtl_progress_mode mode;
static pthread_t thread;
static atomic_bool stopping;

static _Atomic double last_demand;
static _Atomic double *last_wake; /* by rank */
static atomic_bool program_is_polling;

void progress_note_demand(void)
{
    atomic_store_explicit(&last_demand, clock_seconds(), memory_order_relaxed);
}

bool progress_is_in_demand(double now)
{
    return now - atomic_load_explicit(&last_demand, memory_order_relaxed) < DEMAND_SECONDS;
}

void progress_wake(int rank)
{
    if (!last_wake) /* DTL is stopping */
        return;
    double now = clock_seconds();
    if (now - atomic_load_explicit(&last_wake[rank], memory_order_relaxed) < WAKE_INTERVAL_SECONDS)
        return;
    atomic_store_explicit(&last_wake[rank], now, memory_order_relaxed);
    if (rank != world.rank)
        am_signal(rank, AM_WAKE);
}

static void serve(void)
{
    am_poll(MESSAGES_PER_POLL);
    messages_poll();
}

void progress_poll(void)
{
    if (!mpi_call_is_allowed())
        return;
    atomic_store_explicit(&program_is_polling, true, memory_order_relaxed);
    serve();
}

void progress_listen(void)
{
    atomic_store_explicit(&program_is_polling, true, memory_order_relaxed);
    am_poll(1);
}

static void *run_thread(void *unused)
{
    prctl(PR_SET_NAME, "dtl-progress");
    prctl(PR_SET_TIMERSLACK, TIMER_SLACK_NANOSECONDS);
    while (!stopping) {
        /* While the program polls, this thread would only fight it for the core and MPI's lock. */
        if (atomic_exchange_explicit(&program_is_polling, false, memory_order_relaxed)) {
            backoff_sleep(IDLE_SLEEP_SECONDS);
            continue;
        }
        serve();
        bool busy = progress_is_in_demand(clock_seconds());
        for (int poll = 1; busy && poll < BUSY_POLLS; poll++)
            serve();
        backoff_sleep(busy ? BUSY_SLEEP_SECONDS : IDLE_SLEEP_SECONDS);
    }
    return unused;
}

/* Gives 0 or an errno. */
static int create_thread(void)
{
    /* The program's signals belong to its own threads; faults cannot be held back. */
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int error = pthread_create(&thread, NULL, run_thread, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

static dtl_status start_thread(void)
{
    if (!mpi_call_is_concurrent())
        return fail(DTL_ERR_UNSUPPORTED,
                    "a progress thread needs MPI_THREAD_MULTIPLE; ask MPI_Init_thread for it, or "
                    "set DTL_PROGRESS=off");
    int error = create_thread();
    if (error != 0)
        return fail(DTL_ERR_SYSTEM,
                    "the progress thread could not start (%s); raise the limit on threads, or set "
                    "DTL_PROGRESS=off",
                    strerror(error));
    mode = DTL_PROGRESS_THREAD;
    return DTL_OK;
}

void progress_is_needed(void)
{
    if (mode != DTL_PROGRESS_NOT_NEEDED)
        return;
    pthread_mutex_lock(&mode_lock);
    if (mode == DTL_PROGRESS_NOT_NEEDED) {
        mode = DTL_PROGRESS_CALLS;
        /* Every rank is likely to lack the thread level, and one warning says it all. */
        if (world.settings.progress == PROGRESS_AUTO && start_thread() != DTL_OK)
            log_line(world.rank == 0 || mpi_call_is_concurrent() ? LOG_WARN : LOG_INFO,
                     "accesses through MPI may wait until their target calls DTL%s: %s",
                     window_for_segments() ? " or MPI" : "", error_cause());
    }
    pthread_mutex_unlock(&mode_lock);
}

dtl_status progress_start(void)
{
    last_wake = calloc((size_t)world.size, sizeof *last_wake);
    if (!last_wake)
        return fail_malloc("the list of ranks");
    if (world.settings.progress != PROGRESS_THREAD)
        return DTL_OK;
    dtl_status status = start_thread();
    return status == DTL_OK ? DTL_OK : fail(status, "DTL_PROGRESS=thread: %s", error_cause());
}

static void join_thread(void)
{
    stopping = true;
    pthread_join(thread, NULL);
    stopping = false;
}

void progress_end_thread(void)
{
    if (atomic_exchange(&mode, DTL_PROGRESS_CALLS) == DTL_PROGRESS_THREAD)
        join_thread();
}

void progress_pause(void)
{
    pthread_mutex_lock(&mode_lock);
    if (mode == DTL_PROGRESS_THREAD)
        join_thread();
}

void progress_resume(void)
{
    int error = mode == DTL_PROGRESS_THREAD ? create_thread() : 0;
    if (error != 0) {
        mode = DTL_PROGRESS_CALLS;
        log_line(LOG_WARN,
                 "accesses through MPI may wait until their target calls DTL: the progress thread "
                 "could not start again (%s); raise the limit on threads",
                 strerror(error));
    }
    pthread_mutex_unlock(&mode_lock);
}

void progress_stop(void)
{
    progress_end_thread();
    mode = DTL_PROGRESS_NOT_NEEDED;
    free((void *)last_wake);
    last_wake = NULL;
}

dtl_status dtl_progress(void)
{
    dtl_status status = world_check_running();
    if (status == DTL_OK)
        status = mpi_call_check("progress");
    if (status == DTL_OK)
        progress_poll();
    return report(__func__, status);
}

dtl_progress_mode dtl_progress_in_force(void)
{
    return mode;
}
