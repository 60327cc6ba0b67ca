/*
 * Offsets past 2 GiB and 4 GiB reach the right bytes. Only a few pages are touched.
 * layouts: node windows nodes windowless
 */
#include "test/support/job.h"
#include "test/support/usage.h"

#define BYTES (4 * GIB + 8 * MIB)

static const size_t offsets[] = {0, 2 * GIB - 16, 4 * GIB - 16, 4 * GIB + MIB, BYTES - 32};

static void write_far(dtl_gptr region)
{
    for (size_t i = 0; i < LENGTH(offsets); i++) {
        dtl_gptr at = dtl_gptr_add(region, (ptrdiff_t)offsets[i]);
        char source[24];
        pattern_fill(source, sizeof source, (int)i);
        CHECK_OK(dtl_put(at, source, sizeof source));
        CHECK_OK(dtl_atomic(dtl_gptr_add(at, 24), DTL_UINT64, DTL_SWAP, &offsets[i], NULL));
    }
    CHECK_OK(dtl_flush_all());
    for (size_t i = 0; i < LENGTH(offsets); i++)
        CHECK_REMOTE(dtl_gptr_add(region, (ptrdiff_t)offsets[i]), 24, (int)i);
}

static void check_far(const char *data)
{
    for (size_t i = 0; i < LENGTH(offsets); i++) {
        CHECK_PATTERN(data + offsets[i], 24, (int)i);
        CHECK_EQUAL(*(const uint64_t *)(data + offsets[i] + 24), offsets[i]);
    }
}

static void check_array(bool published)
{
    dtl_array *array;
    dtl_gptr own;
    const dtl_alloc_options options = {.pages = DTL_PAGES_SMALL};
    CHECK_OK(dtl_alloc_local(dtl_rank() == 1 ? BYTES : 8, &options, &array));
    CHECK_OK(published ? dtl_publish(array, &own) : dtl_commit(array));
    dtl_gptr next = gptr_from_next(dtl_at(array, dtl_rank(), 0));
    if (dtl_rank() == 0)
        write_far(next);
    CHECK_OK(dtl_barrier());
    if (dtl_rank() == 1)
        check_far(dtl_data(array));
    CHECK_OK(dtl_free(array));
}

int main(void)
{
    test_start();
    skip_unless_memory(2 * BYTES + GIB);
    check_array(false);
    check_array(true);
    return test_finish();
}
