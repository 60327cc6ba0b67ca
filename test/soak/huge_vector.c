/*
 * 2 GiB + 8 bytes, more than an MPI count holds, arrive intact as a vector that merges into one
 * piece, as the blocks of a grid, and as the words of an accumulate.
 * layouts: node windows nodes
 * limit: 600
 */
#include "test/support/job.h"
#include "test/support/usage.h"

#include <string.h>

#define BYTES (2 * GIB + 8)

static void move(char *local, dtl_gptr remote)
{
    const dtl_piece halves[] = {{remote, local, GIB},
                                {dtl_gptr_add(remote, GIB), local + GIB, GIB + 8}};
    pattern_fill(local, BYTES, 5);
    CHECK_OK(dtl_putv(halves, LENGTH(halves)));
    memset(local, 0, BYTES);
    CHECK_OK(dtl_flush_all());

    /* Rows of every other block, then of those between, so that no two in turn can merge. */
    const size_t block = 5000;
    const size_t pairs = BYTES / block / 2;
    const size_t gridded = pairs * 2 * block;
    const ptrdiff_t step = (ptrdiff_t)block;
    const dtl_dimension grid[] = {{pairs, 2 * step, 2 * step}, {2, step, step}};
    CHECK_OK(dtl_get_strided(local, remote, block, grid, LENGTH(grid)));
    CHECK_OK(dtl_get_strided(local + gridded, dtl_gptr_add(remote, (ptrdiff_t)gridded),
                             BYTES - gridded, NULL, 0));
    CHECK_PATTERN(local, BYTES, 5);

    pattern_fill(local, BYTES, 6);
    CHECK_OK(dtl_accumulate(remote, DTL_UINT64, DTL_SWAP, local, BYTES / sizeof(uint64_t)));
}

int main(void)
{
    test_start();
    skip_unless_memory(3 * BYTES);
    dtl_array *array;
    CHECK_OK(dtl_alloc_local(BYTES, NULL, &array));
    CHECK_OK(dtl_touch(dtl_data(array), BYTES));
    CHECK_OK(dtl_commit(array));
    if (dtl_rank() == 0)
        move(dtl_data(array), dtl_at(array, 1, 0));
    CHECK_OK(dtl_barrier());
    if (dtl_rank() == 1)
        CHECK_PATTERN(dtl_data(array), BYTES, 6);
    return test_finish();
}
