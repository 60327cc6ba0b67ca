/*
 * Ids are reused without end, and a pointer into a freed array stays stale.
 * layouts: solo
 */
#include "test/support/job.h"
#include "test/support/refusal.h"
#include "test/support/usage.h"

enum { CYCLES = 70000 }; /* more than 16 bits can count */

int main(void)
{
    test_start();
    dtl_array *array = patterned_array(SMALL_ARRAY);
    dtl_gptr first = dtl_at(array, 0, 0);
    CHECK_OK(dtl_free(array));

    struct usage before = usage_now();
    dtl_gptr last = first;
    for (int i = 0; i < CYCLES; i++) {
        CHECK_OK(dtl_alloc(SMALL_ARRAY, NULL, &array));
        CHECK(!dtl_direct(first) && !dtl_direct(last));
        last = dtl_at(array, 0, 0);
        CHECK(dtl_direct(last) == dtl_data(array));
        CHECK_OK(dtl_free(array));
    }
    check_usage_flat(before, MIB);

    array = patterned_array(SMALL_ARRAY);
    CHECK_REFUSED(first, DTL_ERR_STALE);
    CHECK_REFUSED(last, DTL_ERR_STALE);
    CHECK_PATTERN(dtl_data(array), SMALL_ARRAY, 0);
    return test_finish();
}
