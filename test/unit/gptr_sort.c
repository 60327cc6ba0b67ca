/* gptr_sort orders by every bit of a pointer, and keeps equal records in order. */
#include "comm/base/gptr_sort.h"
#include "comm/base/gptr.h"
#include "util/hash.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { MOST = 1000 };

struct record {
    dtl_gptr at;
    uint64_t index;
    uint64_t seal;
};

static uint64_t seal_of(const struct record *record)
{
    return hash_mix(record->at.opaque[0] + hash_mix(record->at.opaque[1] + record->index));
}

static void check_sort(size_t count, uint64_t low_mask, uint64_t high_mask)
{
    static struct record records[MOST];
    static struct record spare[MOST];
    for (uint64_t i = 0; i < count; i++) {
        dtl_gptr at = {{hash_mix(2 * i + 1) & low_mask, hash_mix(2 * i + 2) & high_mask}};
        records[i] = (struct record){.at = at, .index = i};
        records[i].seal = seal_of(&records[i]);
    }
    gptr_sort(records, spare, count);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(records[i].seal, seal_of(&records[i]));
    for (const struct record *a = records, *b = a + 1; b < records + count; a++, b++)
        assert_true(gptr_precedes(a->at, b->at) ||
                    (gptr_equal(a->at, b->at) && a->index < b->index));
}

static void sorts_stably(void **state)
{
    (void)state;
    const size_t counts[] = {0, 1, 2, 32, 33, MOST};
    const uint64_t masks[] = {0, 0x18, 0x1ff8, 0x8000040000000001, UINT64_MAX};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        for (size_t low = 0; low < sizeof masks / sizeof *masks; low++)
            for (size_t high = 0; high < sizeof masks / sizeof *masks; high++)
                check_sort(counts[i], masks[low], masks[high]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(sorts_stably)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
