/*
 * A lock excludes, completes its holder's puts, and can be tested.
 * layouts: solo node crowd nodes
 */
#include "test/shmem/pes.h"

enum { ROUNDS = 50 };

static void excludes(long *lock, long *total)
{
    for (int round = 0; round < ROUNDS; round++) {
        if (round % 4 != 0)
            shmem_set_lock(lock);
        while (round % 4 == 0 && shmem_test_lock(lock))
            continue;
        shmem_long_p(total, shmem_long_g(total, pes - 1) + 1, pes - 1);
        shmem_clear_lock(lock);
    }
    shmem_barrier_all();
    CHECK_EQUAL(shmem_long_g(total, pes - 1), ROUNDS * pes);
    CHECK_EQUAL(*lock, 0);
    shmem_barrier_all();
}

static void a_held_lock_refuses_a_test(long *locks)
{
    CHECK_EQUAL(shmem_test_lock(&locks[me]), 0);
    shmem_barrier_all();
    CHECK_EQUAL(shmem_test_lock(&locks[right]), 1);
    shmem_barrier_all();
    shmem_clear_lock(&locks[me]);
    shmem_barrier_all();
    CHECK_EQUAL(shmem_test_lock(&locks[right]), 0);
    shmem_clear_lock(&locks[right]);
}

int main(void)
{
    static long lock, totals[2];
    start_ring();
    long *locks = shmem_calloc((size_t)pes + 1, sizeof *locks);
    excludes(&lock, &totals[0]);
    excludes(&locks[1], &totals[1]);
    a_held_lock_refuses_a_test(locks);
    return finish_ring();
}
