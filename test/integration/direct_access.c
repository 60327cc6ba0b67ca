/*
 * Inside a node, access is a load or a store: it needs no MPI, a barrier orders plain stores, and
 * the processor's atomics work beside DTL's.
 * layouts: crowd
 */
#include "test/support/job.h"

#include <stdatomic.h>

enum { ROUNDS = 200, ADDS = 100000 };

static void barriers_order_plain_stores(const dtl_array *array)
{
    long *own = dtl_data(array);
    long *next = dtl_direct(dtl_at(array, next_rank(), 0));
    CHECK(next && dtl_shares_memory(next_rank()));
    for (long round = 1; round <= ROUNDS; round++) {
        next[round % 2] = round;
        CHECK_OK(dtl_barrier());
        CHECK_EQUAL(own[round % 2], round);
    }
}

static void processor_atomics_mix_in(const dtl_array *array)
{
    dtl_gptr counter = dtl_at(array, 0, 64);
    CHECK(dtl_cpu_atomics_safe(counter));
    _Atomic int64_t *word = dtl_direct(counter);
    const int64_t one = 1;
    for (int i = 0; i < ADDS; i++) {
        atomic_fetch_add(word, 1);
        CHECK_OK(dtl_atomic(counter, DTL_INT64, DTL_ADD, &one, NULL));
    }
    CHECK_OK(dtl_barrier());
    CHECK_EQUAL(*word, 2 * ADDS * dtl_size());
}

int main(void)
{
    test_start();
    const size_t sizes[] = {SMALL_ARRAY, LARGE_ARRAY};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        dtl_array *array = zeroed_array(sizes[i]);
        barriers_order_plain_stores(array);
        processor_atomics_mix_in(array);
        CHECK_OK(dtl_free(array));
    }
    CHECK_EQUAL(dtl_counter_value(DTL_COUNT_MPI_OPERATIONS), 0);
    CHECK_EQUAL(dtl_counter_value(DTL_COUNT_SHM_OPERATIONS), 2 * ADDS);
    CHECK_EQUAL(dtl_progress_in_force(), DTL_PROGRESS_NOT_NEEDED);
    return test_finish();
}
