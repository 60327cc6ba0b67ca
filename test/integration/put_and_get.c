/*
 * Puts and gets of any length and alignment move exactly their bytes, in every kind of region.
 * layouts: solo node windows nodes mixed windowless
 */
#include "test/support/region.h"

#include <string.h>

enum { REGION_BYTES = 600000, GUARD = 3 };

static const size_t lengths[] = {0, 1, 2, 3, 4, 7, 8, 9, 16, 17, 33, 64, 255, 4097, 65537, 300001};

static unsigned char buffer[REGION_BYTES];
static unsigned char expected[REGION_BYTES];

static void gets_read_their_bytes(dtl_gptr region, int owner)
{
    pattern_fill(expected, REGION_BYTES, owner);
    for (size_t i = 0; i < LENGTH(lengths); i++) {
        unsigned char *to = buffer + 1 + i % 3;
        memset(buffer, 0, lengths[i] + 8);
        CHECK_OK(dtl_get(to, dtl_gptr_add(region, (ptrdiff_t)i), lengths[i]));
        CHECK(memcmp(to, expected + i, lengths[i]) == 0);
        CHECK(to[-1] == 0 && to[lengths[i]] == 0);
    }
}

/* Spoils each source as soon as its put returns. */
static void put_pieces(dtl_gptr region)
{
    size_t offset = 1;
    for (size_t i = 0; i < LENGTH(lengths); offset += lengths[i++] + GUARD) {
        pattern_fill(buffer + i, lengths[i], 100 + (int)i);
        CHECK_OK(dtl_put(dtl_gptr_add(region, (ptrdiff_t)offset), buffer + i, lengths[i]));
        memset(buffer + i, 0, lengths[i]);
    }
}

static void check_pieces(const void *data, int owner)
{
    pattern_fill(expected, REGION_BYTES, owner);
    size_t offset = 1;
    for (size_t i = 0; i < LENGTH(lengths); offset += lengths[i++] + GUARD)
        pattern_fill(expected + offset, lengths[i], 100 + (int)i);
    CHECK(memcmp(data, expected, REGION_BYTES) == 0);
}

int main(void)
{
    test_start();
    for (enum region_kind kind = 0; kind < REGION_KINDS; kind++) {
        struct test_region region = test_region_open(kind, REGION_BYTES);
        gets_read_their_bytes(region.own, dtl_rank());
        CHECK_OK(dtl_barrier());
        gets_read_their_bytes(region.next, next_rank());
        put_pieces(region.next);
        CHECK_OK(dtl_barrier());
        check_pieces(region.data, dtl_rank());
        test_region_close(&region);
    }
    return test_finish();
}
