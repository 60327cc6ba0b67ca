/*
 * A global pointer of random bits, or a good one with a bit flipped, is an error or lands inside
 * a live region. It is never a stray access.
 * layouts: node mixed windowless
 */
#include "test/support/job.h"

#include <string.h>

enum { TRIES = 300, MARK = 0x5a };

static void random_bits_are_refused(void)
{
    uint64_t seed = (uint64_t)dtl_rank();
    for (int i = 0; i < TRIES; i++) {
        dtl_gptr at = {{test_random(&seed), test_random(&seed)}};
        /* Sparse bits are more like small ranks, ids and offsets. */
        for (int thinning = i % 5; thinning > 0; thinning--) {
            at.opaque[0] &= test_random(&seed);
            at.opaque[1] &= test_random(&seed);
        }
        uint64_t word = 0;
        CHECK(dtl_get(&word, at, sizeof word) != DTL_OK);
        CHECK(dtl_put(at, &word, sizeof word) != DTL_OK);
        CHECK(dtl_atomic(at, DTL_UINT64, DTL_SWAP, &word, &word) != DTL_OK);
        CHECK(dtl_deregister(at) != DTL_OK);
        CHECK(!dtl_direct(at));
    }
}

static void flipped_bits_stay_inside(dtl_gptr good)
{
    for (unsigned bit = 0; bit < 128; bit++) {
        dtl_gptr at = good;
        at.opaque[bit / 64] ^= (uint64_t)1 << bit % 64;
        char byte = 0;
        if (dtl_get(&byte, at, 1) == DTL_OK)
            CHECK_EQUAL(byte, MARK);
        const char *direct = dtl_direct(at);
        CHECK(!direct || *direct == MARK);
    }
}

static dtl_array *marked_array(size_t bytes)
{
    dtl_array *array = patterned_local(bytes);
    memset(dtl_data(array), MARK, bytes);
    CHECK_OK(dtl_commit(array));
    return array;
}

int main(void)
{
    test_start();
    dtl_array *small = marked_array(SMALL_ARRAY);
    dtl_array *large = marked_array(LARGE_ARRAY);
    random_bits_are_refused();
    flipped_bits_stay_inside(dtl_at(small, next_rank(), 0));
    flipped_bits_stay_inside(dtl_at(large, next_rank(), 0));
    check_still_usable();
    return test_finish();
}
