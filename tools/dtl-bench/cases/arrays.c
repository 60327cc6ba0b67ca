/* What it costs to get global memory. */
#include "tools/dtl-bench/cases/cases.h"
#include "tools/dtl-bench/options.h"

static double sample_small_array(const struct trial *trial)
{
    double start = now_ns();
    for (long i = 0; i < trial->repeats; i++)
        trial->contender->cycle_small_array(KIB);
    return ns_per_repeat(trial, start);
}

const struct bench_case small_array_case = {
    .name = "small-array",
    .summary = "allocate, commit and free 1 KiB on each of SIZE ranks",
    .sample = sample_small_array,
};

static double sample_large_array(const struct trial *trial)
{
    return trial->contender->time_large_array(trial->size);
}

static bool suits_mode(const struct trial *trial)
{
    return options.quick == (trial->size < GIB);
}

const struct bench_case large_array_case = {
    .name = "large-array",
    .summary = "allocate, touch and commit SIZE bytes on each rank",
    .sizes = (const size_t[]){8 * MIB, GIB, 0},
    .one_shot = true,
    .applies = suits_mode,
    .sample = sample_large_array,
};
