/*
 * A lock excludes, serves its waiters in order whoever gives up, and refuses misuse.
 * layouts: solo node crowd windows nodes mixed windowless
 * tags: threads
 */
#include "test/support/space.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { THREADS = 3, MANY_LOCKS = 20 };

/* Offsets, in the space of the last rank. */
enum { COUNTER = DTL_LOCK_BYTES, BYTES = MANY_LOCKS * DTL_LOCK_BYTES };

static dtl_gptr lock;

static dtl_gptr beside_lock(size_t offset)
{
    return dtl_gptr_add(lock, (ptrdiff_t)offset);
}

/* Not atomic, and with no flush: only the lock makes it right. */
static uint64_t increment(void)
{
    uint64_t value;
    CHECK_OK(dtl_get(&value, beside_lock(COUNTER), sizeof value));
    value++;
    CHECK_OK(dtl_put(beside_lock(COUNTER), &value, sizeof value));
    return value;
}

static long sum_over_ranks(long value)
{
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD, &request);
    job_wait(&request);
    return value;
}

static atomic_long increments;
static int attempts;

static void *contend(void *seed)
{
    const double timeouts[] = {DTL_FOREVER, DTL_FOREVER, 0, 1e-9, 1e-5, 1e-3};
    for (int i = 0; i < attempts; i++) {
        double timeout = timeouts[test_random(seed) % LENGTH(timeouts)];
        dtl_status status = dtl_lock(lock, timeout);
        if (status == DTL_ERR_TIMEOUT && timeout < DTL_FOREVER)
            continue;
        CHECK_OK(status);
        increment();
        increments++;
        if (i % 8 == 0)
            sched_yield();
        CHECK_OK(dtl_unlock(lock));
    }
    return NULL;
}

static void check_exclusion(void)
{
    pthread_t threads[THREADS];
    uint64_t seeds[THREADS];
    increments = 0;
    attempts = job_max(!dtl_cpu_atomics_safe(lock)) ? 5 : 150; /* MPI is far slower */
    for (int i = 0; i < THREADS; i++) {
        seeds[i] = (uint64_t)dtl_rank() * THREADS + (uint64_t)i;
        CHECK_EQUAL(pthread_create(&threads[i], NULL, contend, &seeds[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_join(threads[i], NULL), 0);
    long total = sum_over_ranks(increments);
    if (dtl_rank() == 0) {
        CHECK_OK(dtl_lock(lock, 0));
        CHECK_EQUAL(increment(), total + 1);
        CHECK_OK(dtl_unlock(lock));
    }
}

/* Nothing public tells that a waiter has joined the line, so this reads the lock's first word. */
static uint64_t read_tickets(void)
{
    uint64_t tickets;
    CHECK_OK(dtl_atomic(lock, DTL_UINT64, DTL_LOAD, NULL, &tickets));
    return tickets;
}

struct waiter {
    pthread_t thread;
    double timeout;
    uint64_t turn;
    uint64_t tickets_before;
    double deadline; /* for joining the line */
    atomic_bool is_done;
};

static void *wait_in_line(void *context)
{
    struct waiter *waiter = context;
    if (waiter->timeout < DTL_FOREVER) {
        CHECK_FAILS(dtl_lock(lock, waiter->timeout), DTL_ERR_TIMEOUT, "waiting for a lock");
    } else {
        CHECK_OK(dtl_lock(lock, DTL_FOREVER));
        waiter->turn = increment();
        CHECK_OK(dtl_unlock(lock));
    }
    waiter->is_done = true;
    return NULL;
}

static int is_done(void *context)
{
    return ((struct waiter *)context)->is_done;
}

static int has_joined(void *context)
{
    struct waiter *waiter = context;
    return read_tickets() != waiter->tickets_before || omp_get_wtime() > waiter->deadline;
}

/* Waiter i belongs to rank i % dtl_size(). False if some may have left before all had joined. */
static bool line_up(struct waiter *waiters, int count, double seconds)
{
    double deadline = omp_get_wtime() + seconds;
    for (int i = 0; i < count; i++) {
        job_sync();
        if (i % dtl_size() != dtl_rank())
            continue;
        waiters[i].deadline = deadline;
        waiters[i].tickets_before = read_tickets();
        CHECK_EQUAL(pthread_create(&waiters[i].thread, NULL, wait_in_line, &waiters[i]), 0);
        CHECK_OK(dtl_wait_for(has_joined, &waiters[i], DTL_FOREVER));
    }
    return !job_max(omp_get_wtime() > deadline);
}

static void join_threads(struct waiter *waiters, int count, bool patient_ones)
{
    for (int i = dtl_rank(); i < count; i += dtl_size()) {
        if ((waiters[i].timeout == DTL_FOREVER) != patient_ones)
            continue;
        CHECK_OK(dtl_wait_for(is_done, &waiters[i], DTL_FOREVER));
        CHECK_EQUAL(pthread_join(waiters[i].thread, NULL), 0);
    }
    job_sync();
}

/*
 * Waiters of all ranks line up behind a holder, and four give up: at the front, side by side and at
 * the end. The holder then unlocks and asks again at once, and must come last. False if the machine
 * was too slow for `seconds`, and the order they asked in is not known.
 */
static bool check_order_within(double seconds)
{
    const double timeouts[] = {seconds,     DTL_FOREVER, seconds, seconds,
                               DTL_FOREVER, DTL_FOREVER, seconds};
    enum { COUNT = LENGTH(timeouts) };
    struct waiter waiters[COUNT] = {0};
    struct waiter holder = {.timeout = DTL_FOREVER};
    for (int i = 0; i < COUNT; i++)
        waiters[i].timeout = timeouts[i];
    if (dtl_rank() == 0)
        CHECK_OK(dtl_lock(lock, DTL_FOREVER));
    uint64_t turn = (uint64_t)job_max(dtl_rank() == 0 ? (long)increment() : 0);
    bool is_order_known = line_up(waiters, COUNT, seconds);
    join_threads(waiters, COUNT, false);
    if (dtl_rank() == 0) {
        CHECK_OK(dtl_unlock(lock));
        wait_in_line(&holder);
    }
    join_threads(waiters, COUNT, true);
    for (int i = 0; i < COUNT && is_order_known; i++)
        if (timeouts[i] == DTL_FOREVER)
            CHECK_EQUAL(job_max((long)waiters[i].turn), ++turn);
    return is_order_known;
}

static void check_order(void)
{
    double seconds = 0.05;
    while (!check_order_within(seconds))
        seconds *= 3;
}

static void *meddle(void *unused)
{
    CHECK_FAILS(dtl_unlock(lock), DTL_ERR_STATE, "does not hold");
    CHECK_FAILS(dtl_lock(lock, 0), DTL_ERR_TIMEOUT, "waiting for a lock");
    for (int i = 0; i < 4; i++)
        CHECK_FAILS(dtl_lock(lock, 1e-9), DTL_ERR_TIMEOUT, "waiting for a lock");
    return unused;
}

static void check_misuse(void)
{
    if (dtl_rank() == 0) {
        CHECK_FAILS(dtl_unlock(lock), DTL_ERR_STATE, "does not hold");
        for (size_t i = 0; i < MANY_LOCKS; i++)
            CHECK_OK(dtl_lock(beside_lock(i * DTL_LOCK_BYTES), 0));
        CHECK_FAILS(dtl_lock(lock, DTL_FOREVER), DTL_ERR_STATE, "not recursive");
    }
    job_sync();
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, meddle, NULL), 0);
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
    job_sync();
    if (dtl_rank() == 0) {
        for (size_t i = 0; i < MANY_LOCKS; i++)
            CHECK_OK(dtl_unlock(beside_lock(i * DTL_LOCK_BYTES)));
        CHECK_FAILS(dtl_unlock(lock), DTL_ERR_STATE, "does not hold");
        CHECK_OK(dtl_lock(lock, 0));
        CHECK_OK(dtl_unlock(lock));
    }
}

static void check_refused(dtl_gptr bad, dtl_status status)
{
    CHECK_FAILS(dtl_lock(bad, DTL_FOREVER), status, "dtl_lock");
    CHECK_FAILS(dtl_lock(bad, 0), status, "dtl_lock");
    CHECK_FAILS(dtl_unlock(bad), status, "dtl_unlock");
}

static void check_bad_locks(void)
{
    dtl_array *array = zeroed_array(SMALL_ARRAY);
    dtl_gptr start = dtl_at(array, next_rank(), 0);
    check_refused(dtl_gptr_add(start, 4), DTL_ERR_INVALID);
    check_refused(dtl_gptr_add(start, SMALL_ARRAY - DTL_LOCK_BYTES + 8), DTL_ERR_RANGE);
    check_refused(DTL_GPTR_NULL, DTL_ERR_INVALID);
    CHECK_FAILS(dtl_lock(start, -1), DTL_ERR_INVALID, "timeout");
    CHECK_OK(dtl_free(array));
    check_refused(start, DTL_ERR_STALE);
}

/* The lock starts as it would be after 2^32 - 3 uses, so that its tickets wrap during the check. */
static void run(void (*check)(void), enum space_kind kind)
{
    struct space space = space_open(kind, BYTES);
    *(uint64_t *)space_local(&space, 0) = 0xfffffffdfffffffd;
    lock = space_at(&space, dtl_size() - 1, 0);
    CHECK_OK(dtl_barrier());
    check();
    space_close(&space);
}

int main(void)
{
    check_refused(DTL_GPTR_NULL, DTL_ERR_STATE);
    test_start();
    run(check_misuse, SPACE_ARRAY);
    run(check_order, SPACE_HEAP);
    run(check_exclusion, SPACE_ARRAY);
    run(check_exclusion, SPACE_IN_PARTS);
    check_bad_locks();
    return test_finish();
}
