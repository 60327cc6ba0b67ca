/*
 * The caller's own memory can be registered at any alignment, beside and over other registrations.
 * layouts: solo node nodes windowless
 */
#include "test/support/job.h"
#include "test/support/refusal.h"

#include <string.h>

static _Alignas(4096) unsigned char memory[3 * 4096];

struct range {
    size_t offset;
    size_t bytes;
};

/* Neighbours on a page, a twin, one inside another, one that bridges two, and one over all. */
static const struct range ranges[] = {
    {8, 100}, {108, 1}, {109, 5000}, {109, 5000}, {201, 13}, {6001, 99}, {5000, 1050}, {3, 12000},
};
enum { RANGES = LENGTH(ranges) };

static void check_range(dtl_gptr at, struct range range)
{
    unsigned char copy[sizeof memory];
    CHECK_OK(dtl_get(copy, at, range.bytes));
    for (size_t i = 0; i < range.bytes; i++)
        CHECK_EQUAL(copy[i], pattern_byte(next_rank(), range.offset + i));
    CHECK_FAILS(dtl_get(copy, at, range.bytes + 1), DTL_ERR_RANGE, "dtl_get");
}

/* `step` is odd, and picks the order of deregistration. */
static void overlapping_ranges(size_t step)
{
    dtl_gptr own[RANGES];
    dtl_gptr next[RANGES];
    for (size_t i = 0; i < RANGES; i++) {
        CHECK_OK(dtl_register(memory + ranges[i].offset, ranges[i].bytes, &own[i]));
        next[i] = gptr_from_next(own[i]);
    }
    for (size_t gone = 0; gone < RANGES; gone++) {
        for (size_t left = gone; left < RANGES; left++)
            check_range(next[(left + 1) * step % RANGES], ranges[(left + 1) * step % RANGES]);
        job_sync();
        size_t i = (gone + 1) * step % RANGES;
        CHECK_OK(dtl_deregister(own[i]));
        job_sync();
        CHECK_REFUSED(next[i], DTL_ERR_STALE);
    }
}

/* An atomic needs an aligned address, whatever its offset in the region. */
static void unaligned_base(void)
{
    dtl_gptr own;
    memset(memory, 0, sizeof memory);
    CHECK_OK(dtl_register(memory + 4, 200, &own));
    dtl_gptr next = gptr_from_next(own);
    const uint64_t ones = UINT64_MAX;
    CHECK_FAILS(dtl_atomic(next, DTL_UINT64, DTL_OR, &ones, NULL), DTL_ERR_INVALID, "align");
    CHECK_OK(dtl_atomic(dtl_gptr_add(next, 4), DTL_UINT64, DTL_OR, &ones, NULL));
    CHECK_OK(dtl_put(dtl_gptr_add(next, 100), &ones, 1));
    CHECK_OK(dtl_barrier());
    for (size_t i = 0; i < sizeof memory; i++)
        CHECK_EQUAL(memory[i], (i >= 8 && i < 16) || i == 104 ? 0xff : 0);

    if (dtl_size() > 1) {
        CHECK(!dtl_direct(next));
        CHECK_FAILS(dtl_deregister(next), DTL_ERR_INVALID, "rank");
    }
    job_sync();
    CHECK_OK(dtl_deregister(own));
    CHECK_FAILS(dtl_deregister(own), DTL_ERR_STALE, "dtl_deregister");
}

static void empty_and_impossible_ranges(void)
{
    dtl_gptr own;
    CHECK(dtl_register(memory, SIZE_MAX, &own) != DTL_OK);
    CHECK_OK(dtl_register(memory, 0, &own));
    CHECK_REFUSED(gptr_from_next(own), DTL_ERR_RANGE);
    job_sync();
    CHECK_OK(dtl_deregister(own));
}

/* DTL may have registered the segment under the block already. */
static void part_of_a_heap_block(void)
{
    void *block;
    dtl_gptr own;
    dtl_gptr as_heap;
    CHECK_OK(dtl_heap_alloc(SMALL_ARRAY, &block));
    pattern_fill(block, SMALL_ARRAY, dtl_rank());
    CHECK_OK(dtl_gptr_of(block, &as_heap));
    CHECK_OK(dtl_register(block, 100, &own));
    CHECK_REMOTE(gptr_from_next(own), 100, next_rank());
    job_sync();
    CHECK_OK(dtl_deregister(own));
    CHECK_REMOTE(gptr_from_next(as_heap), SMALL_ARRAY, next_rank());
}

int main(void)
{
    test_start();
    pattern_fill(memory, sizeof memory, dtl_rank());
    overlapping_ranges(1);
    overlapping_ranges(RANGES - 1);
    unaligned_base();
    empty_and_impossible_ranges();
    part_of_a_heap_block();
    return test_finish();
}
