#include "comm/progress/progress.h"

#include "comm/job/world.h"
#include "util/assert.h"
#include "util/backoff.h"
#include "util/log.h"

#include <dtl/runtime.h>

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

#define IDLE_SLEEP_SECONDS 1.5e-3
#define BUSY_SLEEP_SECONDS 25e-6
#define DEMAND_SECONDS 4e-3

/* Over TCP one access takes several turns of MPI's progress engine. */
enum { MOST_POLLS = 8, BUSY_POLLS = 4, TIMER_SLACK_NANOSECONDS = 1000 };

static void (*polls[MOST_POLLS])(void);
static size_t poll_count;
static enum progress_policy chosen_policy;
static bool is_served_by_mpi;
static atomic_bool has_started;

static pthread_mutex_t mode_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic dtl_progress_mode mode;
static pthread_t thread;
static atomic_bool stopping;

static _Atomic double last_demand;
static atomic_bool program_is_polling;

void progress_note_demand(void)
{
    atomic_store_explicit(&last_demand, clock_seconds(), memory_order_relaxed);
}

bool progress_is_in_demand(double now)
{
    return now - atomic_load_explicit(&last_demand, memory_order_relaxed) < DEMAND_SECONDS;
}

void progress_register(void (*poll)(void))
{
    ASSERT(poll_count < MOST_POLLS && !has_started);
    polls[poll_count++] = poll;
}

void progress_note_served_by_mpi(void)
{
    is_served_by_mpi = true;
}

static void serve(void)
{
    for (size_t i = 0; i < poll_count; i++)
        polls[i]();
}

void progress_note_polling(void)
{
    atomic_store_explicit(&program_is_polling, true, memory_order_relaxed);
}

void progress_poll(void)
{
    if (!mpi_call_is_allowed())
        return;
    progress_note_polling();
    serve();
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
        if (chosen_policy == PROGRESS_AUTO && start_thread() != DTL_OK)
            log_line(world_rank() == 0 || mpi_call_is_concurrent() ? LOG_WARN : LOG_INFO,
                     "accesses through MPI may wait until their target calls DTL%s: %s",
                     is_served_by_mpi ? " or MPI" : "", error_cause());
    }
    pthread_mutex_unlock(&mode_lock);
}

bool progress_has_started(void)
{
    return has_started;
}

dtl_status progress_start(enum progress_policy policy)
{
    chosen_policy = policy;
    has_started = true;
    if (policy != PROGRESS_THREAD)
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
    has_started = is_served_by_mpi = false;
    poll_count = 0;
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
