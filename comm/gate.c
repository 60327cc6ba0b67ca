#include "comm/gate.h"

#include "util/backoff.h"

#include <pthread.h>

#define RETRY_SECONDS 1e-3
enum { MOST_TRIES = 10 };

static int thread_level;
/* Recursive, because MPI calls back into DTL when a communicator is freed. */
static pthread_mutex_t turn = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void gate_start(void)
{
    if (MPI_Query_thread(&thread_level) != MPI_SUCCESS)
        thread_level = MPI_THREAD_SINGLE;
}

bool gate_is_concurrent(void)
{
    return thread_level == MPI_THREAD_MULTIPLE;
}

bool gate_takes_turns(void)
{
    return thread_level == MPI_THREAD_SERIALIZED;
}

bool gate_admits(void)
{
    int is_main = 0;
    return thread_level >= MPI_THREAD_SERIALIZED ||
           (MPI_Is_thread_main(&is_main) == MPI_SUCCESS && is_main);
}

dtl_status gate_check(const char *purpose)
{
    return gate_admits() ? DTL_OK : gate_refuse(purpose);
}

dtl_status gate_refuse(const char *purpose)
{
    return fail(DTL_ERR_STATE,
                "%s needs MPI, which at %s only the main thread may call; make the call there, or "
                "start MPI with MPI_THREAD_MULTIPLE",
                purpose,
                thread_level == MPI_THREAD_SINGLE ? "MPI_THREAD_SINGLE" : "MPI_THREAD_FUNNELED");
}

bool gate_enter(void)
{
    if (gate_takes_turns())
        pthread_mutex_lock(&turn);
    return gate_admits();
}

static dtl_status fail_mpi(int code, const char *function)
{
    char text[MPI_MAX_ERROR_STRING] = "unknown error";
    int error_class = code;
    int length;
    /* The class's text is one line; MPICH's text for the code is a stack of many. */
    MPI_Error_class(code, &error_class);
    MPI_Error_string(error_class, text, &length);
    return fail(DTL_ERR_MPI, "%s failed (%s); check the MPI library's own output and settings",
                function, text);
}

dtl_status gate_leave(int code, const char *function)
{
    dtl_status status = likely(code == MPI_SUCCESS) ? DTL_OK : fail_mpi(code, function);
    if (gate_takes_turns())
        pthread_mutex_unlock(&turn);
    return status;
}

void gate_require(dtl_status status)
{
    if (status != DTL_OK)
        error_fatal("%s. Other ranks may be waiting in this collective call, so the job ends",
                    error_cause());
}

void gate_pause_or_end(int failures, const char *consequence)
{
    if (failures == MOST_TRIES)
        error_fatal("%s, so the job ends: %s", consequence, error_cause());
    backoff_sleep(failures * RETRY_SECONDS);
}
