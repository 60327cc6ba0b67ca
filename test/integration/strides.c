/*
 * Strided transfers move the blocks that a plain loop would, and none if their grid is bad.
 * layouts: solo node windows nodes mixed windowless
 */
#include "test/support/space.h"

#include <stdlib.h>
#include <string.h>

#define BYTES (512 * KIB)
/* Grids start here on both sides: they can go either way, and cross from one part to the next. */
#define ORIGIN (BYTES / 2 - 1001)

struct grid {
    size_t block_bytes;
    size_t dimension_count;
    dtl_dimension dimensions[DTL_MAX_DIMENSIONS];
};

static const struct grid grids[] = {
    {2000, 0, {{0}}},
    {100, 1, {{1, 4, -4}}}, /* one block, with a stride below its size */
    {100, 2, {{1, PTRDIFF_MIN, PTRDIFF_MAX}, {20, 101, 100}}},
    {8, 1, {{5000, 24, 8}}},
    {4, 1, {{300, -12, 4}}},
    {16, 1, {{300, 16, -16}}},
    {16, 1, {{300, -16, -16}}},
    {3, 2, {{7, 3, 3}, {40, 50, 21}}},
    {8, 2, {{10, 16, 8}, {30, 160, 80}}},
    {8, 2, {{30, 240, 8}, {30, 8, 240}}}, /* a transpose */
    {5, 3, {{9, -7, 6}, {8, 100, -60}, {7, -1000, -500}}},
    {1, 6, {{2, 2, 1}, {3, 5, 2}, {1, 0, 0}, {2, 20, -6}, {3, -50, 12}, {4, 400, 40}}},
    {40000, 1, {{3, 50000, -40001}}},
    {8, 2, {{5, 16, 8}, {0, PTRDIFF_MAX, 8}}},
    {0, 1, {{SIZE_MAX, 16, 8}}},
};

static unsigned char local[BYTES];
static unsigned char expected[BYTES]; /* all ranks put the same, so it models each one's region */
static unsigned char fetched[BYTES];
static unsigned char wanted[BYTES];

/* Models a put of `local` into `expected`, and a get of that into `wanted`. */
static void model(const struct grid *grid)
{
    size_t blocks = grid->block_bytes > 0;
    for (size_t i = 0; i < grid->dimension_count; i++)
        blocks *= grid->dimensions[i].count;
    memset(wanted, 0, BYTES);
    for (size_t block = 0; block < blocks; block++) {
        ptrdiff_t remote = ORIGIN;
        ptrdiff_t here = ORIGIN;
        for (size_t i = 0, rest = block; i < grid->dimension_count; i++) {
            dtl_dimension dimension = grid->dimensions[i];
            remote += (ptrdiff_t)(rest % dimension.count) * dimension.remote_stride;
            here += (ptrdiff_t)(rest % dimension.count) * dimension.local_stride;
            rest /= dimension.count;
        }
        memcpy(expected + remote, local + here, grid->block_bytes);
        memcpy(wanted + here, local + here, grid->block_bytes);
    }
}

static void check_grid(const struct space *space, const struct grid *grid)
{
    dtl_gptr at = space_at(space, next_rank(), ORIGIN);
    model(grid);
    CHECK_OK(dtl_put_strided(at, local + ORIGIN, grid->block_bytes, grid->dimensions,
                             grid->dimension_count));
    CHECK_OK(dtl_flush(next_rank()));
    memset(fetched, 0, BYTES);
    CHECK_OK(dtl_get_strided(fetched + ORIGIN, at, grid->block_bytes, grid->dimensions,
                             grid->dimension_count));
    CHECK(memcmp(fetched, wanted, BYTES) == 0);
    CHECK_SPACE(space, expected);
}

static void check_broadcast(const struct space *space)
{
    char copies[50][3];
    const dtl_dimension same_block = {LENGTH(copies), 0, 3};
    CHECK_OK(dtl_get_strided(copies, space_at(space, next_rank(), ORIGIN), 3, &same_block, 1));
    for (size_t i = 0; i < LENGTH(copies); i++)
        CHECK(memcmp(copies[i], expected + ORIGIN, 3) == 0);
}

static void check_refused(dtl_gptr at, struct grid grid, dtl_status status, const char *words)
{
    char buffer[8] = "ignored";
    CHECK_FAILS(
        dtl_put_strided(at, buffer, grid.block_bytes, grid.dimensions, grid.dimension_count),
        status, words);
    CHECK_FAILS(
        dtl_get_strided(buffer, at, grid.block_bytes, grid.dimensions, grid.dimension_count),
        status, words);
    CHECK(strcmp(buffer, "ignored") == 0);
}

static void check_bad_grids(void)
{
    const size_t half = (size_t)1 << 32;
    dtl_array *array = patterned_array(SMALL_ARRAY);
    dtl_gptr at = dtl_at(array, next_rank(), 96);
    check_refused(at, (struct grid){8, 1, {{2, 897, 0}}}, DTL_ERR_RANGE, "past the end");
    check_refused(at, (struct grid){8, 1, {{2, -97, 0}}}, DTL_ERR_RANGE, "before the start");
    check_refused(at, (struct grid){SIZE_MAX, 0, {{0}}}, DTL_ERR_RANGE, "larger than any");
    check_refused(at, (struct grid){8, 1, {{5, PTRDIFF_MAX / 2 + 1, 0}}}, DTL_ERR_RANGE,
                  "overflow");
    check_refused(at, (struct grid){8, 1, {{2, PTRDIFF_MIN, 0}}}, DTL_ERR_RANGE, "overflow");
    check_refused(at, (struct grid){8, 1, {{2, 8, PTRDIFF_MIN}}}, DTL_ERR_RANGE, "overflow");
    check_refused(at, (struct grid){1, 2, {{half, 0, 0}, {half, 0, 0}}}, DTL_ERR_RANGE, "overflow");
    check_refused(at, (struct grid){8, DTL_MAX_DIMENSIONS + 1, {{0}}}, DTL_ERR_INVALID, "DTL_MAX");
    check_refused(DTL_GPTR_NULL, (struct grid){8, 1, {{2, -8, 0}}}, DTL_ERR_INVALID, "null");
    CHECK_FAILS(dtl_put_strided(at, local, 8, NULL, 1), DTL_ERR_INVALID, "`dimensions` is NULL");
    CHECK_FAILS(dtl_get_strided(NULL, at, 8, NULL, 0), DTL_ERR_INVALID, "`to` is NULL");
    /* One byte less than the first two is in range. */
    CHECK_OK(dtl_get_strided(fetched, at, 8, (dtl_dimension[]){{2, 896, 8}, {2, -96, 16}}, 2));
    CHECK_OK(dtl_barrier());
    CHECK_PATTERN(dtl_data(array), SMALL_ARRAY, dtl_rank());
    CHECK_OK(dtl_free(array));
    check_refused(at, (struct grid){8, 1, {{2, 8, 0}}}, DTL_ERR_STALE, "freed");
}

int main(void)
{
    CHECK_FAILS(dtl_put_strided(DTL_GPTR_NULL, local, 8, NULL, 0), DTL_ERR_STATE, "not running");
    test_start();
    for (enum space_kind kind = 0; kind < SPACE_KINDS; kind++) {
        struct space space = space_open(kind, BYTES);
        memset(expected, 0, BYTES);
        for (size_t i = 0; i < LENGTH(grids); i++) {
            pattern_fill(local, BYTES, (int)i);
            check_grid(&space, &grids[i]);
        }
        check_broadcast(&space);
        space_close(&space);
    }
    check_bad_grids();
    return test_finish();
}
