/*
 * Peers see the parts given to dtl_registerv end to end, as one region.
 * layouts: solo node nodes windowless
 */
#include "test/support/job.h"
#include "test/support/refusal.h"

#include <string.h>

static _Alignas(8) unsigned char memory[20000];

/* Out of address order, with an empty part and two that touch. */
static const struct iovec parts[] = {
    {memory + 16000, 12}, {memory + 8004, 5000}, {NULL, 0},
    {memory + 1, 1},      {memory + 2, 30},      {memory + 14000, 7},
};
enum { REGION_BYTES = 12 + 5000 + 1 + 30 + 7 };

static void scatter(unsigned char *image, int seed)
{
    memset(image, 0, sizeof memory);
    size_t offset = 0;
    for (size_t part = 0; part < LENGTH(parts); part++)
        for (size_t i = 0; i < parts[part].iov_len; i++)
            image[(unsigned char *)parts[part].iov_base - memory + (ptrdiff_t)i] =
                pattern_byte(seed, offset++);
}

static void gets_cross_parts(dtl_gptr region, int owner)
{
    CHECK_REMOTE(region, REGION_BYTES, owner);
    const size_t starts[] = {11, 12, 5011, 5012, 5013, 5042};
    for (size_t i = 0; i < LENGTH(starts); i++) {
        unsigned char three[3];
        dtl_request request;
        CHECK_OK(dtl_get_start(three, dtl_gptr_add(region, (ptrdiff_t)starts[i]), 3, &request));
        CHECK_OK(dtl_wait(&request, DTL_FOREVER));
        for (size_t j = 0; j < 3; j++)
            CHECK_EQUAL(three[j], pattern_byte(owner, starts[i] + j));
    }
    unsigned char two[2];
    CHECK_FAILS(dtl_get(two, dtl_gptr_add(region, REGION_BYTES - 1), 2), DTL_ERR_RANGE, "dtl_get");
}

static void puts_cross_parts(dtl_gptr region)
{
    unsigned char image[sizeof memory];
    pattern_fill(image, REGION_BYTES, 60);
    CHECK_OK(dtl_put(region, image, REGION_BYTES));
    CHECK_OK(dtl_barrier());
    scatter(image, 60);
    CHECK(memcmp(image, memory, sizeof memory) == 0);
    CHECK_OK(dtl_barrier());
}

static void atomics_stay_in_one_part(dtl_gptr region)
{
    const uint64_t value = 0x1122334455667788;
    CHECK_FAILS(dtl_atomic(dtl_gptr_add(region, 8), DTL_UINT64, DTL_SWAP, &value, NULL),
                DTL_ERR_INVALID, "part");
    CHECK_OK(dtl_atomic(dtl_gptr_add(region, 16), DTL_UINT64, DTL_SWAP, &value, NULL));
    CHECK_OK(dtl_barrier());
    CHECK(memcmp(memory + 8008, &value, sizeof value) == 0);
}

int main(void)
{
    test_start();
    scatter(memory, dtl_rank());
    dtl_gptr own;
    const struct iovec with_null[] = {{memory, 8}, {NULL, 8}};
    CHECK_FAILS(dtl_registerv(with_null, LENGTH(with_null), &own), DTL_ERR_INVALID,
                "dtl_registerv");

    CHECK_OK(dtl_registerv(parts, LENGTH(parts), &own));
    gets_cross_parts(own, dtl_rank());
    dtl_gptr next = gptr_from_next(own);
    gets_cross_parts(next, next_rank());
    puts_cross_parts(next);
    atomics_stay_in_one_part(next);

    CHECK_OK(dtl_deregister(own));
    job_sync();
    CHECK_REFUSED(next, DTL_ERR_STALE);
    return test_finish();
}
