/*
 * The parts of an array may be small, large or empty in any mix, and each keeps its exact bounds.
 * layouts: solo node windows mixed windowless
 */
#include "test/support/job.h"

struct sizes {
    size_t of_rank[3];
};

static void check_part(const dtl_array *array, int rank, size_t bytes)
{
    char two[2];
    CHECK_FAILS(dtl_get(two, dtl_at(array, rank, bytes), 1), DTL_ERR_RANGE, "dtl_get");
    if (bytes == 0)
        return;
    CHECK_FAILS(dtl_put(dtl_at(array, rank, bytes - 1), "ab", 2), DTL_ERR_RANGE, "dtl_put");
    CHECK_REMOTE(dtl_at(array, rank, 0), bytes, rank);
}

static void check_sizes(struct sizes sizes)
{
    size_t bytes = sizes.of_rank[dtl_rank()];
    dtl_array *array = patterned_local(bytes);
    void *data = dtl_data(array);
    CHECK_EQUAL((uintptr_t)data % 64, 0);
    CHECK_OK(dtl_commit(array));
    CHECK(dtl_data(array) == data);

    dtl_array_info info = array_info(array);
    CHECK_EQUAL(info.bytes, bytes);
    CHECK(bytes == 0 || info.from_heap == (bytes < LARGE_ARRAY));
    for (int rank = 0; rank < dtl_size(); rank++)
        check_part(array, rank, sizes.of_rank[rank]);
    CHECK_OK(dtl_free(array));
}

int main(void)
{
    static const struct sizes cases[] = {
        {{0, 0, 0}},
        {{1, SMALL_ARRAY, 63}},
        {{SMALL_ARRAY, 0, 1}},
        {{LARGE_ARRAY, LARGE_ARRAY + 4097, LARGE_ARRAY + 1}},
        {{LARGE_ARRAY, SMALL_ARRAY, 0}},
        {{0, LARGE_ARRAY, 7}},
    };
    test_start();
    /* Later small arrays then start inside a page, where MPICH misplaces a window. */
    dtl_array *neighbour = patterned_array(SMALL_ARRAY);
    for (size_t i = 0; i < LENGTH(cases); i++)
        check_sizes(cases[i]);
    CHECK_PATTERN(dtl_data(neighbour), SMALL_ARRAY, dtl_rank());
    CHECK_OK(dtl_free(NULL));
    return test_finish();
}
