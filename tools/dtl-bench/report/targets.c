#include "tools/dtl-bench/report/targets.h"

#include "tools/dtl-bench/job.h"
#include "tools/dtl-bench/pattern.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define PEERS "*,!dtl*,!limit*"
#define ANY 0, SIZE_MAX
#define ONLY(size) size, size
#define BULK 4 * KIB, SIZE_MAX

struct target {
    const char *layouts, *cases;
    size_t min_size, max_size;
    const char *contender;

    /* The baseline is the cheapest of these contenders; if NULL, it is `ceiling`. */
    const char *baselines;
    double ratio;
    const char *baseline_case; /* NULL for the same case */
    size_t baseline_size;      /* 0 for the same size */
    double ceiling;
};

static const struct target targets[] = {
    {"node", "get,put,fetch-add", ONLY(8), "dtl", PEERS, .ratio = 4},
    {"node", "get,put,fetch-add", ONLY(8), "dtl", "mpich-create*", .ratio = 30},
    {"node", "get,put", BULK, "dtl", "limit", .ratio = 0.95},
    {"node", "get,put", BULK, "dtl", PEERS, .ratio = 1},
    {"node", "get,put,fetch-add", ONLY(8), "dtl-heap", "dtl", .ratio = 1},
    {"node", "pieces", ONLY(256), "dtl", "limit", .ratio = 0.9},
    {"node", "pieces", ONLY(256), "dtl", PEERS, .ratio = 1},
    {"node", "pieces", ONLY(8192), "dtl,dtl/strided", PEERS, .ratio = 3},
    {"node", "updates", ANY, "dtl", PEERS, .ratio = 4},
    {"node", "updates", ANY, "dtl/batch", PEERS, .ratio = 10},
    {"node", "updates", ANY, "dtl/batch", "limit/batch", .ratio = 0.8},
    {"node", "barrier,sort,stencil,large-array", ANY, "dtl", PEERS, .ratio = 1},
    {"crowd", "barrier", ONLY(4), "dtl", "mpich", .ratio = 100},
    {"node", "small-array", ANY, "dtl", MPI_NAME "-create", .ratio = 5},
    {"node", "message", ONLY(8), "dtl+funneled", MPI_NAME "+funneled", .ratio = 1},
    {"node", "message", ONLY(MIB), "dtl+funneled", MPI_NAME "+funneled", .ratio = 1.5},
    {"node", "busy-stream", ANY, "dtl", "dtl", 1, .baseline_case = "get"},
    {"node", "heap", ANY, "dtl", "jemalloc", .ratio = 1 / 1.5},
    {"node", "regions", 2, SIZE_MAX, "dtl", "dtl", 1, .baseline_size = 1},
    {"node", "regions", ONLY(100000), "dtl/commit", "dtl/commit", 1, .baseline_size = 10000},
    {"node", "threads", ONLY(2), "dtl", "dtl", 1.8, .baseline_size = 1},
    {"*", "idle-memory", ANY, "dtl", NULL, 1, .ceiling = 8},

    {"node", "get,put,fetch-add", ONLY(8), "dtl-shmem", "openmpi-shmem", .ratio = 3},
    {"node", "get,put", BULK, "dtl-shmem", "openmpi-shmem", .ratio = 1},
    {"node", "barrier", ANY, "dtl-shmem", "openmpi-shmem", .ratio = 1},
    {"node", "get,put,fetch-add", ONLY(8), "dtl-shmem-static", "dtl-shmem", .ratio = 0},

    {"nodes", "get,put,fetch-add", ANY, "dtl+funneled", "*-create+funneled*", .ratio = 1 / 1.1},
    {"nodes", "get,put,fetch-add", ANY, "dtl", "dtl+funneled", .ratio = 0},
    {"nodes", "pieces", 1, 4096, "dtl", PEERS, .ratio = 1},
    {"nodes", "updates", ANY, "dtl/batch", "mpich-create*", .ratio = 20},
    {"nodes", "message", ONLY(8), "dtl", PEERS, .ratio = 1 / 1.5},
    {"nodes", "message", ONLY(MIB), "dtl", PEERS, .ratio = 1 / 1.15},
    {"nodes", "busy-get", ANY, "dtl", "mpich-create*", .ratio = 200},
    {"nodes", "busy-stream", ANY, "dtl", "dtl", 0.1, .baseline_case = "get"},
    {"nodes", "idle-thread", ANY, "dtl", NULL, 1, .ceiling = 2},
};

static bool covers(const struct target *target, const struct figure *figure)
{
    return matches(target->layouts, figure->layout) && matches(target->cases, figure->case_name) &&
           figure->size >= target->min_size && figure->size <= target->max_size &&
           matches(target->contender, figure->contender);
}

static const struct figure *find_baseline(const struct target *target, const struct figure *figure)
{
    const char *case_name = target->baseline_case ? target->baseline_case : figure->case_name;
    size_t size = target->baseline_size ? target->baseline_size : figure->size;
    const struct figure *best = NULL;
    for (size_t i = 0; i < results.figure_count; i++) {
        const struct figure *other = &results.figures[i];
        if (strcmp(other->layout, figure->layout) == 0 && other->size == size &&
            strcmp(other->case_name, case_name) == 0 &&
            matches(target->baselines, other->contender) && (!best || median(other) < median(best)))
            best = other;
    }
    return best;
}

static const char *judge(const struct comparison *comparison, double baseline_upper_quartile)
{
    if (comparison->target == 0)
        return "shown";
    if (comparison->ratio >= comparison->target)
        return "met";
    bool overlap =
        baseline_upper_quartile >= comparison->target * lower_quartile(comparison->figure);
    return overlap ? "close" : "missed";
}

static bool compare(const struct target *target, const struct figure *figure,
                    struct comparison *comparison)
{
    const struct figure *baseline = target->baselines ? find_baseline(target, figure) : NULL;
    if (target->baselines && !baseline)
        return false;

    *comparison = (struct comparison){.figure = figure, .target = target->ratio};
    if (baseline && (target->baseline_case || target->baseline_size))
        snprintf(comparison->baseline, sizeof comparison->baseline, "%s in %s %zu",
                 baseline->contender, baseline->case_name, baseline->size);
    else
        snprintf(comparison->baseline, sizeof comparison->baseline, "%s",
                 baseline ? baseline->contender : "ceiling");

    const double least_cost = 1e-3; /* keeps the ratio finite when a cost is too small to see */
    comparison->baseline_cost = baseline ? median(baseline) : target->ceiling;
    comparison->ratio =
        comparison->baseline_cost / (median(figure) > least_cost ? median(figure) : least_cost);
    comparison->verdict = judge(comparison, baseline ? upper_quartile(baseline) : target->ceiling);
    return true;
}

bool next_comparison(struct comparison_cursor *cursor, struct comparison *comparison)
{
    for (; cursor->figure < results.figure_count; cursor->figure++, cursor->target = 0)
        while (cursor->target < COUNT_OF(targets)) {
            const struct target *target = &targets[cursor->target++];
            const struct figure *figure = &results.figures[cursor->figure];
            if (covers(target, figure) && compare(target, figure, comparison))
                return true;
        }
    return false;
}
