/*
 * An access before the commit, out of range, to no rank, misaligned or after the free gets its
 * status and changes no memory.
 * layouts: solo node windows mixed windowless
 */
#include "test/support/job.h"
#include "test/support/refusal.h"

#include <limits.h>

static void out_of_range(const dtl_array *array, int rank, size_t bytes)
{
    dtl_gptr start = dtl_at(array, rank, 0);
    CHECK_REFUSED(dtl_at(array, rank, bytes + 4), DTL_ERR_RANGE);
    CHECK_REFUSED(dtl_at(array, rank, bytes - 4), DTL_ERR_RANGE);
    CHECK_REFUSED(dtl_gptr_add(start, -8), DTL_ERR_RANGE);
    CHECK(!dtl_direct(dtl_at(array, rank, bytes + 1)));

    /* No offset may wrap round into the array, or into another field of the pointer. */
    char byte = 0;
    for (unsigned bit = 22; bit < 64; bit++) {
        size_t far = (size_t)1 << bit;
        CHECK_FAILS(dtl_put(dtl_at(array, rank, far), &byte, 1), DTL_ERR_RANGE, "");
        CHECK_FAILS(dtl_put(dtl_gptr_add(start, (ptrdiff_t)far), &byte, 1), DTL_ERR_RANGE, "");
        CHECK_FAILS(dtl_get(&byte, start, far + 1), DTL_ERR_RANGE, "");
    }
    CHECK_FAILS(dtl_get(&byte, dtl_gptr_add(start, 1), SIZE_MAX), DTL_ERR_RANGE, "");
    CHECK_FAILS(dtl_put(dtl_at(array, rank, SIZE_MAX), &byte, 2), DTL_ERR_RANGE, "");
}

static void no_such_rank(const dtl_array *array)
{
    const int ranks[] = {-1, dtl_size(), 1 << 16, 1 << 24, 1 << 30, INT_MAX, INT_MIN};
    for (size_t i = 0; i < LENGTH(ranks); i++) {
        CHECK_REFUSED(dtl_at(array, ranks[i], 0), DTL_ERR_INVALID);
        CHECK_REFUSED(dtl_gptr_on(dtl_at(array, 0, 0), ranks[i]), DTL_ERR_INVALID);
        CHECK(!dtl_direct(dtl_at(array, ranks[i], 0)));
    }
}

static void misaligned(const dtl_array *array, int rank)
{
    const uint64_t one = 1;
    dtl_gptr odd = dtl_at(array, rank, 2);
    dtl_gptr half = dtl_at(array, rank, 4);
    CHECK_FAILS(dtl_atomic(odd, DTL_INT32, DTL_ADD, &one, NULL), DTL_ERR_INVALID, "align");
    CHECK_FAILS(dtl_atomic(half, DTL_DOUBLE, DTL_SWAP, &one, NULL), DTL_ERR_INVALID, "align");
    CHECK_FAILS(dtl_compare_swap(half, DTL_INT64, &one, &one, NULL), DTL_ERR_INVALID, "align");
}

static void check_array(size_t bytes)
{
    dtl_array *array = patterned_local(bytes);
    CHECK_REFUSED(dtl_at(array, dtl_rank(), 0), DTL_ERR_NOT_COMMITTED);
    CHECK_REFUSED(dtl_at(array, next_rank(), 0), DTL_ERR_NOT_COMMITTED);
    CHECK_OK(dtl_commit(array));

    dtl_gptr next = dtl_at(array, next_rank(), 0);
    CHECK_REMOTE(next, bytes, next_rank());
    out_of_range(array, next_rank(), bytes);
    misaligned(array, next_rank());
    no_such_rank(array);
    CHECK_OK(dtl_barrier());
    CHECK_PATTERN(dtl_data(array), bytes, dtl_rank());

    CHECK_OK(dtl_free(array));
    CHECK_REFUSED(next, DTL_ERR_STALE);
    CHECK_REFUSED(dtl_gptr_on(next, dtl_rank()), DTL_ERR_STALE);
    CHECK(!dtl_direct(next));
}

int main(void)
{
    test_start();
    CHECK_REFUSED(DTL_GPTR_NULL, DTL_ERR_INVALID);
    /* Each ends in the middle of an aligned 8-byte word. */
    check_array(SMALL_ARRAY + 4);
    check_array(LARGE_ARRAY + 4);
    check_still_usable();
    return test_finish();
}
