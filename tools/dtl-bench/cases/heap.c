/*
 * The heap where a thread cache helps least. Rank 0 works while the others sleep. The cost is the
 * CPU time of one allocation and one free, so that waiting for a thread or a core does not count.
 */
#include "tools/dtl-bench/cases/cases.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BLOCK_BYTES = 64, LEAST_BYTES = 16, LIVE_BLOCKS = 1024, REPLACEMENTS = 16 * LIVE_BLOCKS };

static double cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static size_t rounds_of(const struct trial *trial, size_t blocks)
{
    return ((size_t)trial->repeats + blocks - 1) / blocks;
}

static double sample_on_origin(const struct trial *trial, double (*cost_of)(const struct trial *))
{
    double cost = job.rank == 0 ? cost_of(trial) : 0;
    job_barrier_asleep();
    return cost;
}

static double cost_of_burst(const struct trial *trial)
{
    const struct heap_loops *heap = trial->contender->heap;
    void **blocks = allocate(trial->size, sizeof *blocks);
    size_t rounds = rounds_of(trial, trial->size);
    double start = cpu_ns();
    for (size_t round = 0; round < rounds; round++) {
        heap->alloc_all(blocks, trial->size, BLOCK_BYTES);
        heap->free_all(blocks, trial->size);
    }
    double spent = cpu_ns() - start;
    free(blocks);
    return spent / (double)(rounds * trial->size);
}

static double sample_burst(const struct trial *trial)
{
    return sample_on_origin(trial, cost_of_burst);
}

const struct bench_case heap_burst_case = {
    .name = "heap-burst",
    .summary = "allocate SIZE blocks of 64 bytes, then free them all",
    .sizes = (const size_t[]){100, 1000, 100000, 0},
    .sample = sample_burst,
};

/* Each doubling of the size is as likely as any other. */
static uint32_t random_bytes(uint64_t random, size_t largest)
{
    size_t low = (size_t)LEAST_BYTES << random % (uint64_t)__builtin_ctzl(largest / LEAST_BYTES);
    return (uint32_t)(low + 1 + (random >> 32) % low);
}

static double cost_of_mixed(const struct trial *trial)
{
    const struct heap_loops *heap = trial->contender->heap;
    static struct replacement steps[REPLACEMENTS];
    for (size_t i = 0; i < REPLACEMENTS; i++)
        steps[i] = (struct replacement){(uint32_t)(scramble(2 * i) % LIVE_BLOCKS),
                                        random_bytes(scramble(2 * i + 1), trial->size)};
    void *blocks[LIVE_BLOCKS];
    heap->alloc_all(blocks, LIVE_BLOCKS, BLOCK_BYTES);
    heap->replace(blocks, steps, REPLACEMENTS); /* mixes the live blocks */
    size_t rounds = rounds_of(trial, REPLACEMENTS);
    double start = cpu_ns();
    for (size_t round = 0; round < rounds; round++)
        heap->replace(blocks, steps, REPLACEMENTS);
    double spent = cpu_ns() - start;
    heap->free_all(blocks, LIVE_BLOCKS);
    return spent / (double)(rounds * REPLACEMENTS);
}

static double sample_mixed(const struct trial *trial)
{
    return sample_on_origin(trial, cost_of_mixed);
}

const struct bench_case heap_mixed_case = {
    .name = "heap-mixed",
    .summary = "replace a random block of 1,024 with one of up to SIZE bytes",
    .sizes = (const size_t[]){KIB, 32 * KIB, 0},
    .sample = sample_mixed,
};

/* One thread fills a batch while the other frees the batch before. */
struct handover {
    const struct trial *trial;
    size_t rounds;
    void **batches[2];
    pthread_barrier_t filled;
    double freeing_ns;
};

static void *free_batches(void *argument)
{
    struct handover *handover = argument;
    const struct trial *trial = handover->trial;
    job_pin_thread(1);
    for (size_t round = 0; round < handover->rounds; round++) {
        pthread_barrier_wait(&handover->filled);
        double start = cpu_ns();
        trial->contender->heap->free_all(handover->batches[round % 2], trial->size);
        handover->freeing_ns += cpu_ns() - start;
    }
    return NULL;
}

static double cost_of_handover(const struct trial *trial)
{
    void **blocks = allocate(2 * trial->size, sizeof *blocks);
    struct handover handover = {trial, rounds_of(trial, trial->size),
                                .batches = {blocks, blocks + trial->size}};
    pthread_barrier_init(&handover.filled, NULL, 2);
    pthread_t thread;
    int error = pthread_create(&thread, NULL, free_batches, &handover);
    if (error)
        die("cannot start a thread: %s", strerror(error));
    double spent = 0;
    for (size_t round = 0; round < handover.rounds; round++) {
        double start = cpu_ns();
        trial->contender->heap->alloc_all(handover.batches[round % 2], trial->size, BLOCK_BYTES);
        spent += cpu_ns() - start;
        pthread_barrier_wait(&handover.filled);
    }
    pthread_join(thread, NULL);
    pthread_barrier_destroy(&handover.filled);
    free(blocks);
    return (spent + handover.freeing_ns) / (double)(handover.rounds * trial->size);
}

static double sample_handover(const struct trial *trial)
{
    return sample_on_origin(trial, cost_of_handover);
}

const struct bench_case heap_handover_case = {
    .name = "heap-handover",
    .summary = "allocate SIZE blocks of 64 bytes, which another thread frees",
    .sizes = (const size_t[]){4096, 0},
    .sample = sample_handover,
};
