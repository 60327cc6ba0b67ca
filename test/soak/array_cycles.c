/*
 * A million cycles of allocate, commit and free leave memory flat.
 * layouts: solo
 * limit: 600
 */
#include "test/support/job.h"
#include "test/support/usage.h"

static void cycle(int times)
{
    for (int i = 0; i < times; i++) {
        dtl_array *array;
        CHECK_OK(dtl_alloc_local(i % 100 ? 1 + (size_t)i % 5000 : LARGE_ARRAY, NULL, &array));
        *(unsigned char *)dtl_data(array) = pattern_byte(i, 0);
        CHECK_OK(dtl_commit(array));
        CHECK_REMOTE(dtl_at(array, 0, 0), 1, i);
        CHECK_OK(dtl_free(array));
    }
}

int main(void)
{
    test_start();
    cycle(10000);
    struct usage before = usage_now();
    cycle(1000000);
    check_usage_flat(before, 2 * MIB);
    return test_finish();
}
