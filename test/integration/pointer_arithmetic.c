/*
 * Global pointers are plain data that any rank can move about, compare and map.
 * layouts: windows mixed
 */
#include "test/support/job.h"

#include <string.h>

static bool same(dtl_gptr a, dtl_gptr b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

static void arithmetic(const dtl_array *array)
{
    dtl_gptr at = dtl_at(array, next_rank(), 100);
    CHECK_EQUAL(dtl_gptr_rank(at), next_rank());
    CHECK(same(dtl_gptr_add(at, 28), dtl_at(array, next_rank(), 128)));
    CHECK(same(dtl_gptr_add(at, -100), dtl_at(array, next_rank(), 0)));
    CHECK(same(dtl_gptr_on(at, dtl_rank()), dtl_at(array, dtl_rank(), 100)));
    CHECK(same(gptr_from_next(dtl_at(array, 0, 5)), dtl_at(array, 0, 5)));
    CHECK(!dtl_gptr_is_null(dtl_at(array, 0, 0)));
    CHECK(dtl_gptr_is_null(DTL_GPTR_NULL));
    CHECK_EQUAL(dtl_gptr_rank(DTL_GPTR_NULL), -1);
}

static void direct_pointers(const dtl_array *array, size_t bytes)
{
    CHECK(dtl_direct(dtl_at(array, dtl_rank(), 9)) == (char *)dtl_data(array) + 9);
    for (int rank = 0; rank < dtl_size(); rank++) {
        const char *part = dtl_direct(dtl_at(array, rank, 0));
        CHECK_EQUAL(part != NULL, dtl_shares_memory(rank));
        if (part)
            CHECK_PATTERN(part, bytes, rank);
        else
            CHECK(!dtl_cpu_atomics_safe(dtl_at(array, rank, 0)));
    }
    CHECK(!layout_is("windows") || !dtl_shares_memory(next_rank()));
}

int main(void)
{
    test_start();
    const size_t sizes[] = {SMALL_ARRAY, LARGE_ARRAY};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        dtl_array *array = patterned_array(sizes[i]);
        arithmetic(array);
        direct_pointers(array, sizes[i]);
        CHECK_OK(dtl_free(array));
    }
    return test_finish();
}
