/*
 * No update is lost when every thread of every rank, the owner too, works on one word, even with
 * different operations. With more threads than cores, an Open MPI that spins makes this crawl.
 * layouts: crowd windows mixed windowless
 * tags: threads
 * env: OMPI_MCA_mpi_yield_when_idle=1
 */
#include "test/support/region.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { THREADS = 2, COUNT_BITS = 32 };

/* `mixed` counts in its low half, and each thread flips a bit of its own in the high half. */
struct words {
    uint64_t tickets;
    uint64_t ticket_sum;
    uint64_t mixed;
    double real;
};

struct worker {
    dtl_gptr words;
    int number;
    int rounds;
};

#define WORD(worker, name) dtl_gptr_add((worker)->words, offsetof(struct words, name))

static void add_by_compare_swap(dtl_gptr at)
{
    uint64_t expected;
    uint64_t seen = 0;
    do {
        expected = seen;
        CHECK_OK(dtl_compare_swap(at, DTL_UINT64, &expected, &(uint64_t){expected + 1}, &seen));
    } while (seen != expected);
}

/* Where DTL says that the processor's atomics are safe, they must be. */
static void add_directly_if_safe(dtl_gptr at)
{
    if (dtl_cpu_atomics_safe(at))
        atomic_fetch_add((_Atomic uint64_t *)dtl_direct(at), 1);
    else
        CHECK_OK(dtl_atomic(at, DTL_UINT64, DTL_ADD, &(uint64_t){1}, NULL));
}

static void *work(void *argument)
{
    const struct worker *worker = argument;
    const uint64_t one = 1;
    const uint64_t bit = one << (COUNT_BITS + worker->number);
    for (int round = 0; round < worker->rounds; round++) {
        uint64_t old;
        CHECK_OK(dtl_atomic(WORD(worker, tickets), DTL_UINT64, DTL_ADD, &one, &old));
        CHECK_OK(dtl_atomic(WORD(worker, ticket_sum), DTL_UINT64, DTL_ADD, &old, NULL));
        CHECK_OK(dtl_atomic(WORD(worker, real), DTL_DOUBLE, DTL_ADD, &(double){0.5}, NULL));

        CHECK_OK(dtl_atomic(WORD(worker, mixed), DTL_UINT64, DTL_OR, &bit, NULL));
        add_directly_if_safe(WORD(worker, mixed));
        add_by_compare_swap(WORD(worker, mixed));
        CHECK_OK(dtl_atomic(WORD(worker, mixed), DTL_UINT64, DTL_XOR, &bit, &old));
        CHECK(old & bit);
    }
    return NULL;
}

static void contend(dtl_gptr words, int threads, int rounds)
{
    struct worker workers[THREADS];
    pthread_t handles[THREADS];
    for (int i = 0; i < threads; i++)
        workers[i] = (struct worker){words, dtl_rank() * threads + i, rounds};
    for (int i = 1; i < threads; i++)
        CHECK_EQUAL(pthread_create(&handles[i], NULL, work, &workers[i]), 0);
    work(&workers[0]);
    for (int i = 1; i < threads; i++)
        CHECK_EQUAL(pthread_join(handles[i], NULL), 0);
}

static void check_totals(const struct words *words, uint64_t rounds)
{
    CHECK_EQUAL(words->tickets, rounds);
    CHECK_EQUAL(words->ticket_sum, rounds * (rounds - 1) / 2);
    CHECK_EQUAL(words->mixed, 2 * rounds);
    CHECK_EQUAL(2 * words->real, rounds);
}

static dtl_gptr from_rank_0(dtl_gptr at)
{
    MPI_Request request;
    MPI_Ibcast(&at, sizeof at, MPI_BYTE, 0, MPI_COMM_WORLD, &request);
    job_wait(&request);
    return at;
}

int main(void)
{
    test_start();
    int threads = test_threads_allowed() ? THREADS : 1;
    for (enum region_kind kind = 0; kind < REGION_KINDS; kind++) {
        struct test_region region = test_region_open(kind, sizeof(struct words));
        memset(region.data, 0, sizeof(struct words));
        dtl_gptr words = from_rank_0(region.own);
        int rounds = job_max(!dtl_cpu_atomics_safe(words)) ? 8 : 10000;
        CHECK_OK(dtl_barrier());
        contend(words, threads, rounds);
        CHECK_OK(dtl_barrier());
        if (dtl_rank() == 0)
            check_totals(region.data, (uint64_t)rounds * (uint64_t)(threads * dtl_size()));
        test_region_close(&region);
    }
    return test_finish();
}
