/* Global memory of each kind that DTL has, for tests that must hold on all of them. */
#ifndef TEST_SUPPORT_REGION_H
#define TEST_SUPPORT_REGION_H

#include "test/support/job.h"

enum region_kind {
    REGION_SMALL_ARRAY,
    REGION_LARGE_ARRAY,
    REGION_PUBLISHED,
    REGION_REGISTERED,
    REGION_HEAP_BLOCK,
    REGION_KINDS
};

struct test_region {
    enum region_kind kind;
    void *data; /* aligned to 16 bytes */
    dtl_gptr own;
    dtl_gptr next; /* the region of next_rank() */
    dtl_array *array;
};

/* Both are collective. `bytes`, below a huge page, start with the pattern of the rank's number. */
struct test_region test_region_open(enum region_kind kind, size_t bytes);
void test_region_close(const struct test_region *region);

#endif
