/*
 * Threads run collectives at the same time, each on a team of its own. Over TCP, Open MPI runs this
 * at MPI_THREAD_SERIALIZED.
 * layouts: node nodes
 * tags: threads
 */
#include "test/support/job.h"

#include <pthread.h>

enum { THREADS = 3, ROUNDS = 18 };

struct worker {
    pthread_t thread;
    MPI_Comm team;
    int number;
};

static int seed_of(const struct worker *worker, int round, int rank)
{
    return (worker->number * ROUNDS + round) * dtl_size() + rank;
}

static void *work(void *argument)
{
    const struct worker *worker = argument;
    dtl_array *arrays[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        size_t bytes = round % 3 ? SMALL_ARRAY : LARGE_ARRAY;
        CHECK_OK(dtl_alloc_local(bytes, NULL, &arrays[round]));
        pattern_fill(dtl_data(arrays[round]), SMALL_ARRAY, seed_of(worker, round, dtl_rank()));
        CHECK_OK(dtl_commit_comm(arrays[round], worker->team));
    }
    CHECK_OK(dtl_barrier_comm(worker->team));
    for (int round = 0; round < ROUNDS; round++) {
        CHECK_REMOTE(dtl_at(arrays[round], next_rank(), 0), SMALL_ARRAY,
                     seed_of(worker, round, next_rank()));
        CHECK_OK(dtl_free(arrays[round]));
    }
    return NULL;
}

int main(void)
{
    test_start();
    struct worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i].number = i;
        MPI_Comm_dup(MPI_COMM_WORLD, &workers[i].team);
    }
    for (int i = 0; i < THREADS; i++) {
        struct worker *worker = &workers[dtl_rank() ? i : THREADS - 1 - i];
        CHECK_EQUAL(pthread_create(&worker->thread, NULL, work, worker), 0);
    }
    for (int i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_join(workers[i].thread, NULL), 0);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&workers[i].team);
    return test_finish();
}
