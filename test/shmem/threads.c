/*
 * Threads use contexts, locks and teams of their own while another grows the heap.
 * layouts: solo node nodes
 * tags: threads
 */
#include "test/shmem/pes.h"

#include <pthread.h>

enum { THREADS = 3, ROUNDS = 40 };
static long counter, lock, guarded, sums[THREADS];
static shmem_team_t teams[THREADS];

static void *work(void *own_team)
{
    long thread = (shmem_team_t *)own_team - teams;
    shmem_ctx_t ctx;
    CHECK_EQUAL(shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx), 0);
    for (int round = 0; round < ROUNDS; round++) {
        shmem_ctx_long_atomic_inc(ctx, &counter, right);
        shmem_set_lock(&lock);
        shmem_long_atomic_set(&guarded, shmem_long_atomic_fetch(&guarded, 0) + 1, 0);
        shmem_clear_lock(&lock);
        sums[thread] = thread + round;
        shmem_long_sum_reduce(teams[thread], &sums[thread], &sums[thread], 1);
        CHECK_EQUAL(sums[thread], (thread + round) * pes);
    }
    shmem_ctx_destroy(ctx);
    return NULL;
}

int main(void)
{
    start_ring();
    int level;
    shmem_query_thread(&level);
    if (level != SHMEM_THREAD_MULTIPLE)
        test_skip("this layout's MPI is not thread-safe");

    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK_EQUAL(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, pes, NULL, 0, &teams[i]), 0);
    for (int i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, work, &teams[i]), 0);
    for (size_t mebibytes = 40; mebibytes < 80; mebibytes += 10)
        shmem_free(shmem_malloc(mebibytes << 20));
    for (int i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_join(threads[i], NULL), 0);

    shmem_barrier_all();
    CHECK_EQUAL(counter, THREADS * ROUNDS);
    CHECK_EQUAL(shmem_long_g(&guarded, 0), THREADS * ROUNDS * pes);
    return finish_ring();
}
