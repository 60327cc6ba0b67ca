/*
 * Whoever sees a flag that was set after a flush or a fence sees the data put before it, though
 * the two lie in different regions, and though another thread made the put. MPI's puts are
 * held back here until a flush asks for them.
 * layouts: node windows nodes windowless
 * tags: threads
 */
#include "test/late_puts/late_puts.h"
#include "test/support/region.h"

#include <pthread.h>
#include <sched.h>

enum { BYTES = 200000 };
enum order { BY_FLUSH, BY_FLUSH_ALL, BY_FENCE, BY_FLUSH_OF_THREAD, ORDERS };

struct put {
    dtl_gptr to;
    int seed;
};

static void *put_pattern(void *argument)
{
    static char source[BYTES];
    const struct put *put = argument;
    pattern_fill(source, BYTES, put->seed);
    CHECK_OK(dtl_put(put->to, source, BYTES));
    return NULL;
}

static void put_in_order(struct put put, enum order order)
{
    if (order == BY_FLUSH_OF_THREAD && test_threads_allowed()) {
        pthread_t thread;
        CHECK_EQUAL(pthread_create(&thread, NULL, put_pattern, &put), 0);
        CHECK_EQUAL(pthread_join(thread, NULL), 0);
    } else {
        put_pattern(&put);
    }
    if (order == BY_FENCE)
        CHECK_OK(dtl_fence());
    else
        CHECK_OK(order == BY_FLUSH_ALL ? dtl_flush_all() : dtl_flush(dtl_gptr_rank(put.to)));
}

static void await_flag(dtl_gptr flag, int32_t value)
{
    for (int32_t seen = 0; seen != value; sched_yield()) {
        CHECK_OK(dtl_progress());
        CHECK_OK(dtl_atomic(flag, DTL_INT32, DTL_LOAD, NULL, &seen));
    }
}

static void check_later_put_wins(const struct test_region *region)
{
    CHECK_OK(dtl_put(region->next, "a", 1));
    CHECK_OK(dtl_fence());
    CHECK_OK(dtl_put(region->next, "b", 1));
    CHECK_OK(dtl_barrier());
    CHECK_EQUAL(*(char *)region->data, 'b');
}

int main(void)
{
    test_start();
    dtl_array *flags = zeroed_array(sizeof(int32_t));
    int32_t round = 10;
    for (enum region_kind kind = 0; kind < REGION_KINDS; kind++) {
        struct test_region region = test_region_open(kind, BYTES);
        for (enum order order = 0; order < ORDERS; order++, round++) {
            put_in_order((struct put){region.next, round}, order);
            /* A fetch completes the swap. A flush would complete the put too. */
            int32_t old;
            CHECK_OK(dtl_atomic(dtl_at(flags, next_rank(), 0), DTL_INT32, DTL_SWAP, &round, &old));
            await_flag(dtl_at(flags, dtl_rank(), 0), round);
            CHECK_PATTERN(region.data, BYTES, round);
            job_sync();
        }
        check_later_put_wins(&region);
        test_region_close(&region);
    }
    CHECK(late_puts_held() > 0 || !layout_is("windows"));
    return test_finish();
}
