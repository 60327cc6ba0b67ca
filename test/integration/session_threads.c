/*
 * A session has no main thread. If MPI reports a low level, the one that started DTL stands for it.
 * layouts: windows
 */
#include "test/support/job.h"
#include "test/support/session.h"

#include <pthread.h>

static void *read_next(void *array)
{
    int level;
    char byte;
    MPI_Query_thread(&level);
    dtl_gptr next = dtl_at(array, next_rank(), 0);
    if (level >= MPI_THREAD_SERIALIZED) /* MPICH 4.0 gives every session the highest level */
        CHECK_OK(dtl_get(&byte, next, 1));
    else
        CHECK_FAILS(dtl_get(&byte, next, 1), DTL_ERR_STATE, "the thread that started DTL");
    return NULL;
}

static void run_on_thread(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, work, argument), 0);
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
}

static void *run_session(void *unused)
{
    MPI_Comm everyone = session_open("MPI_THREAD_FUNNELED");
    CHECK_OK(dtl_init_comm(everyone));
    run_on_thread(read_next, patterned_array(SMALL_ARRAY));
    check_still_usable();
    CHECK_OK(dtl_finalize());
    session_close(&everyone);
    return unused;
}

int main(void)
{
    run_on_thread(run_session, NULL);
    return 0;
}
