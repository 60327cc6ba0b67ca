/*
 * With DTL_DYNAMIC_REGISTRATION=off everything comes from one heap, whose limit is named when it
 * is reached.
 * layouts: mixed
 * env: DTL_DYNAMIC_REGISTRATION=off DTL_HEAP_SIZE=64M
 */
#include "test/support/region.h"

int main(void)
{
    test_start();
    const enum region_kind kinds[] = {REGION_SMALL_ARRAY, REGION_LARGE_ARRAY, REGION_PUBLISHED,
                                      REGION_HEAP_BLOCK};
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        struct test_region region = test_region_open(kinds[i], SMALL_ARRAY);
        CHECK_REMOTE(region.next, SMALL_ARRAY, next_rank());
        test_region_close(&region);
    }

    dtl_array *first;
    dtl_array *second;
    CHECK_OK(dtl_alloc(36 * MIB, NULL, &first));
    CHECK_FAILS(dtl_alloc(36 * MIB, NULL, &second), DTL_ERR_NO_MEMORY, "DTL_HEAP_SIZE");
    CHECK_OK(dtl_free(first));
    CHECK_OK(dtl_alloc(36 * MIB, NULL, &second));
    CHECK_EQUAL(dtl_counter_value(DTL_COUNT_WINDOWS), 0);
    return test_finish();
}
