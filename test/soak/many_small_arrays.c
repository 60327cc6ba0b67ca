/*
 * 100,000 small arrays are live at once, on few descriptors and mappings.
 * layouts: solo node nodes
 * limit: 600
 */
#include "test/support/job.h"
#include "test/support/usage.h"

enum { ARRAYS = 100000 };

static dtl_array *arrays[ARRAYS];

int main(void)
{
    test_start();
    check_still_usable();
    struct usage before = usage_now();
    for (long i = 0; i < ARRAYS; i++) {
        CHECK_OK(dtl_alloc_local(sizeof(long), NULL, &arrays[i]));
        *(long *)dtl_data(arrays[i]) = i * dtl_size() + dtl_rank();
        CHECK_OK(dtl_commit(arrays[i]));
    }
    for (long i = 0; i < ARRAYS; i++) {
        long value;
        CHECK_OK(dtl_get(&value, dtl_at(arrays[i], next_rank(), 0), sizeof value));
        CHECK_EQUAL(value, i * dtl_size() + next_rank());
    }
    check_usage_flat(before, ARRAYS * KIB);
    for (long i = 0; i < ARRAYS; i++)
        CHECK_OK(dtl_free(arrays[i * 7 % ARRAYS]));
    return test_finish();
}
