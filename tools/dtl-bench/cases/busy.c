/* Gets from a rank that computes and calls nothing meanwhile. */
#include "tools/dtl-bench/cases/cases.h"
#include "tools/dtl-bench/options.h"

#include <stdlib.h>

/* The origin starts one pause after the target, and starts no get in the last two. */
enum { PAUSES = 30, LONGEST_BURST = 1024 };

typedef double origin_work(const struct trial *trial, uint64_t stamp, double deadline);

static double busy_ns(void)
{
    return options.quick ? 30e6 : 300e6;
}

static void compute_for(double duration)
{
    for (double end = now_ns() + duration; now_ns() < end;)
        continue;
}

static void get_burst(const struct trial *trial, uint64_t stamp, long gets)
{
    uint64_t sum = trial->contender->loops->get_word(trial->memory, job.target, 0, gets);
    verify(trial, sum == stamp * (uint64_t)gets);
}

static int compare_costs(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static double median_of_lone_gets(const struct trial *trial, uint64_t stamp, double deadline)
{
    double costs[PAUSES];
    size_t count = 0;
    do {
        double start = now_ns();
        get_burst(trial, stamp, 1);
        costs[count++] = now_ns() - start;
        /* Equal pauses would fall into step with the sleeps of a progress thread. */
        double jitter = (double)(scramble(stamp + count) % 1000) / 1000;
        compute_for(busy_ns() / PAUSES * (0.75 + jitter / 2));
    } while (now_ns() < deadline && count < PAUSES);
    qsort(costs, count, sizeof *costs, compare_costs);
    return costs[count / 2];
}

/* Bursts grow, so that reading the clock does not weigh on a fast get. */
static double mean_of_stream(const struct trial *trial, uint64_t stamp, double deadline)
{
    double start = now_ns();
    long gets = 0;
    do {
        long burst = gets / 16 < LONGEST_BURST ? gets / 16 + 1 : LONGEST_BURST;
        get_burst(trial, stamp, burst);
        gets += burst;
    } while (now_ns() < deadline);
    return (now_ns() - start) / (double)gets;
}

static double beside_busy_target(const struct trial *trial, origin_work *work)
{
    uint64_t stamp = fresh_stamp();
    if (job.rank == job.target)
        words_of(trial)[0] = stamp;
    job_barrier();
    if (job.rank == job.target)
        compute_for(busy_ns());
    if (job.rank != 0)
        return 0;

    double pause = busy_ns() / PAUSES, deadline = now_ns() + busy_ns() - 2 * pause;
    compute_for(pause);
    return work(trial, stamp, deadline);
}

static double sample_busy_get(const struct trial *trial)
{
    return beside_busy_target(trial, median_of_lone_gets);
}

static double sample_busy_stream(const struct trial *trial)
{
    return beside_busy_target(trial, mean_of_stream);
}

const struct bench_case busy_get_case = {
    .name = "busy-get",
    .summary = "a get about every 10 ms from a rank that computes for 300 ms",
    .sizes = word_size,
    .needs_memory = true,
    .one_shot = true,
    .sample = sample_busy_get,
};

const struct bench_case busy_stream_case = {
    .name = "busy-stream",
    .summary = "gets back to back from a rank that computes for 300 ms",
    .sizes = word_size,
    .needs_memory = true,
    .one_shot = true,
    .sample = sample_busy_stream,
};
