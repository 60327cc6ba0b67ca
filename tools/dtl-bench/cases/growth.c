#include "tools/dtl-bench/cases/growth.h"

#include "tools/dtl-bench/cases/cases.h"
#include "tools/dtl-bench/contenders/dtl.h"
#include "tools/dtl-bench/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_REGIONS = 100000, QUICK_REGIONS = 100 };
enum { ONE_REGION, EVERY_REGION, ONE_MORE_REGION };

/* Array i holds i. The pointers to the target's parts are shuffled. */
static dtl_array *arrays[MAX_REGIONS];
static dtl_gptr shuffled[MAX_REGIONS];
static size_t live;

static void add_regions(const struct trial *trial)
{
    for (; live < trial->size; live++) {
        require(dtl_alloc_local(sizeof(uint64_t), NULL, &arrays[live]));
        *(uint64_t *)dtl_data(arrays[live]) = live;
        require(dtl_commit(arrays[live]));
        size_t place = scramble(live) % (live + 1);
        shuffled[live] = shuffled[place];
        shuffled[place] = dtl_at(arrays[live], job.target, 0);
    }
}

static void free_regions(void)
{
    while (live > 0)
        require(dtl_free(arrays[--live]));
}

/* Makes whole passes over the pointers. */
static double time_gets(const struct trial *trial, const dtl_gptr *at, size_t count,
                        uint64_t sum_of_pass)
{
    size_t passes = (size_t)trial->repeats / count + 1;
    uint64_t sum = 0, word;
    double start = now_ns();
    for (size_t left = count * passes, i = 0; left > 0; left--) {
        require(dtl_get(&word, at[i], sizeof word));
        sum += word;
        i = i + 1 < count ? i + 1 : 0;
    }
    double cost = (now_ns() - start) / (double)(count * passes);
    verify(trial, sum == sum_of_pass * passes);
    return cost;
}

static double sample_regions(const struct trial *trial)
{
    if (trial->method == ONE_MORE_REGION)
        return small_array_case.sample(trial);
    if (job.rank != 0)
        return 0;
    if (trial->method == EVERY_REGION)
        return time_gets(trial, shuffled, live, live * (live - 1) / 2);
    dtl_gptr newest = dtl_at(arrays[live - 1], job.target, 0);
    return time_gets(trial, &newest, 1, live - 1);
}

static bool commits_are_quick(const struct trial *trial)
{
    bool in_full = !options.quick && job.one_node && !job.crowded;
    return in_full || trial->size <= QUICK_REGIONS;
}

const struct bench_case regions_case = {
    .name = "regions",
    .summary = "with SIZE arrays live: a get from one, from all in random order, and a new array",
    .sizes = (const size_t[]){1, QUICK_REGIONS, 10000, MAX_REGIONS, 0},
    .methods = {[EVERY_REGION] = "random", [ONE_MORE_REGION] = "commit"},
    .applies = commits_are_quick,
    .prepare = add_regions,
    .sample = sample_regions,
    .finish = free_regions,
};

static double sample_commit(const struct trial *trial)
{
    double total = 0;
    for (long i = 0; i < trial->repeats; i++) {
        dtl_array *array;
        require(dtl_alloc_local(4 * MIB, NULL, &array));
        require(dtl_barrier());
        double start = now_ns();
        require(dtl_commit(array));
        total += now_ns() - start;
        require(dtl_free(array));
    }
    return total / (double)trial->repeats;
}

const struct bench_case commit_case = {
    .name = "commit",
    .summary = "commit 4 MiB, untouched, on each of SIZE ranks",
    .sample = sample_commit,
};

static double start_up_mib;

/* Pages that ranks share count in equal parts. */
static double resident_mib(void)
{
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    if (!file)
        return -1;
    char line[128];
    double kib = -1;
    while (fgets(line, sizeof line, file))
        if (strncmp(line, "Pss:", 4) == 0)
            kib = strtod(line + 4, NULL);
    fclose(file);
    return kib / 1024;
}

void start_dtl_and_weigh_it(void)
{
    double before = resident_mib();
    job_barrier();
    require(dtl_init());
    require(dtl_barrier());
    start_up_mib = job_max(before < 0 ? -1 : resident_mib() - before);
}

static bool was_weighed(const struct trial *trial)
{
    (void)trial;
    return start_up_mib >= 0;
}

static double sample_idle_memory(const struct trial *trial)
{
    (void)trial;
    return start_up_mib;
}

const struct bench_case idle_memory_case = {
    .name = "idle-memory",
    .summary = "the most memory that dtl_init adds to any of SIZE ranks",
    .unit = "MiB",
    .one_shot = true,
    .applies = was_weighed,
    .sample = sample_idle_memory,
};

static double process_cpu_ns(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec * 1e9 + (double)used.tv_nsec;
}

static double sample_idle_thread(const struct trial *trial)
{
    verify(trial, dtl_progress_in_force() == DTL_PROGRESS_THREAD);
    double duration = options.quick ? 20e6 : 300e6;
    sleep_ns(duration / 10); /* the thread stays alert for a while after the last access */
    double start = now_ns(), cpu_before = process_cpu_ns();
    sleep_ns(duration);
    return job_max(100 * (process_cpu_ns() - cpu_before) / (now_ns() - start));
}

static bool has_progress_thread(const struct trial *trial)
{
    (void)trial;
    dtl_array *array;
    require(dtl_alloc(4 * MIB, NULL, &array));
    bool lacks = dtl_progress_in_force() != DTL_PROGRESS_THREAD;
    require(dtl_free(array));
    return job_max(lacks) == 0;
}

const struct bench_case idle_thread_case = {
    .name = "idle-thread",
    .summary = "the share of a core that a sleeping rank and its progress thread take",
    .unit = "%",
    .needs_memory = true,
    .one_shot = true,
    .applies = has_progress_thread,
    .sample = sample_idle_thread,
};
