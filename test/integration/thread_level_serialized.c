/*
 * At MPI_THREAD_SERIALIZED threads may call DTL at once, and it never lets two into MPI.
 * layouts: windows nodes
 * tags: threads
 */
#include "test/support/job.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { THREADS = 3, ROUNDS = 20 };

static atomic_int inside_mpi;
static atomic_int watched_calls;

/* MPI's profiling interface lets a program stand between DTL and MPI. */
__attribute__((visibility("default"))) int MPI_Win_flush(int rank, MPI_Win win)
{
    CHECK_EQUAL(inside_mpi++, 0);
    watched_calls++;
    sched_yield();
    int result = PMPI_Win_flush(rank, win);
    inside_mpi--;
    return result;
}

static void *count(void *array)
{
    for (int round = 0; round < ROUNDS; round++) {
        CHECK_OK(dtl_atomic(dtl_at(array, 1, 0), DTL_INT32, DTL_ADD, &(int32_t){1}, NULL));
        CHECK_OK(dtl_flush(1));
    }
    return NULL;
}

int main(void)
{
    test_start_at(MPI_THREAD_SERIALIZED);
    dtl_array *array = zeroed_array(LARGE_ARRAY);
    CHECK_EQUAL(dtl_progress_in_force(), DTL_PROGRESS_CALLS);

    pthread_t threads[THREADS];
    if (dtl_rank() == 0) {
        for (int i = 0; i < THREADS; i++)
            CHECK_EQUAL(pthread_create(&threads[i], NULL, count, array), 0);
        for (int i = 0; i < THREADS; i++)
            CHECK_EQUAL(pthread_join(threads[i], NULL), 0);
        CHECK(watched_calls > 0);
    }
    CHECK_OK(dtl_barrier());
    CHECK_EQUAL(*(int32_t *)dtl_data(array), dtl_rank() * THREADS * ROUNDS);
    return test_finish();
}
