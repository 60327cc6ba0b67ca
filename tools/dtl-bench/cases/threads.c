/* Cases in which rank 0 runs one thread or two, while the other ranks sleep. */
#include "tools/dtl-bench/cases/cases.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { MAX_THREADS = 2, HEAP_BLOCK_BYTES = 64 };

struct worker {
    const struct trial *trial;
    void (*work)(const struct worker *);
    uint64_t stamp;
    int index;
    atomic_size_t *ready;
    pthread_t thread;
    double start, end;
};

static void *run_worker(void *argument)
{
    struct worker *worker = argument;
    job_pin_thread(worker->index);
    atomic_fetch_add(worker->ready, 1);
    while (atomic_load(worker->ready) < worker->trial->size)
        continue;
    worker->start = now_ns();
    worker->work(worker);
    worker->end = now_ns();
    return NULL;
}

/* The caller is the first worker, so a thread that it starts is born on another CPU. */
static double time_workers(const struct worker *model)
{
    atomic_size_t ready = 0;
    struct worker first = *model, second = *model;
    first.ready = second.ready = &ready;
    second.index = 1;
    if (model->trial->size == 1) {
        run_worker(&first);
        return first.end - first.start;
    }

    job_pin_thread(second.index);
    int error = pthread_create(&second.thread, NULL, run_worker, &second);
    if (error)
        die("cannot start a thread: %s", strerror(error));
    run_worker(&first);
    pthread_join(second.thread, NULL);
    return (first.end > second.end ? first.end : second.end) -
           (first.start < second.start ? first.start : second.start);
}

/* The cost of an operation is the time that passed over the operations of all threads. */
static double sample_workers(const struct worker *model)
{
    const struct trial *trial = model->trial;
    double elapsed = job.rank == 0 ? time_workers(model) : 0;
    job_barrier_asleep();
    return elapsed / (double)trial->repeats / (double)trial->size;
}

static bool has_cpus(const struct trial *trial)
{
    return job.one_node && !job.crowded && job_share(job.cpus) >= (double)trial->size;
}

static void get_words(const struct worker *worker)
{
    const struct trial *trial = worker->trial;
    uint64_t sum = trial->contender->loops->get_word(trial->memory, job.target, 0, trial->repeats);
    verify(trial, sum == worker->stamp * (uint64_t)trial->repeats);
}

static double sample_threads(const struct trial *trial)
{
    struct worker model = {trial, get_words, .stamp = fresh_stamp()};
    words_of(trial)[0] = model.stamp;
    job_barrier();
    return sample_workers(&model);
}

static const size_t thread_counts[] = {1, MAX_THREADS, 0};

const struct bench_case threads_case = {
    .name = "threads",
    .summary = "an 8-byte get, over all of SIZE threads",
    .sizes = thread_counts,
    .needs_memory = true,
    .applies = has_cpus,
    .sample = sample_threads,
};

static void cycle_heap(const struct worker *worker)
{
    worker->trial->contender->heap->cycle(HEAP_BLOCK_BYTES, worker->trial->repeats);
}

static double sample_heap(const struct trial *trial)
{
    return sample_workers(&(struct worker){trial, .work = cycle_heap});
}

const struct bench_case heap_case = {
    .name = "heap",
    .summary = "allocate and free 64 bytes, over all of SIZE threads",
    .sizes = thread_counts,
    .applies = has_cpus,
    .sample = sample_heap,
};
