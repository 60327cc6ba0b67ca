#include "test/support/region.h"

#include <stdlib.h>

struct test_region test_region_open(enum region_kind kind, size_t bytes)
{
    struct test_region region = {.kind = kind};
    if (kind == REGION_REGISTERED) {
        region.data = malloc(bytes);
        CHECK(region.data);
        pattern_fill(region.data, bytes, dtl_rank());
        CHECK_OK(dtl_register(region.data, bytes, &region.own));
    } else if (kind == REGION_HEAP_BLOCK) {
        CHECK_OK(dtl_heap_alloc_aligned(bytes, 16, &region.data));
        pattern_fill(region.data, bytes, dtl_rank());
        CHECK_OK(dtl_gptr_of(region.data, &region.own));
    } else if (kind == REGION_PUBLISHED) {
        region.array = patterned_local(LARGE_ARRAY);
        CHECK_OK(dtl_publish(region.array, &region.own));
    } else {
        region.array = patterned_array(kind == REGION_LARGE_ARRAY ? LARGE_ARRAY : bytes);
        region.own = dtl_at(region.array, dtl_rank(), 0);
    }
    if (region.array)
        region.data = dtl_data(region.array);
    region.next = gptr_from_next(region.own);
    return region;
}

void test_region_close(const struct test_region *region)
{
    CHECK_OK(dtl_barrier());
    if (region->kind == REGION_REGISTERED) {
        CHECK_OK(dtl_deregister(region->own));
        free(region->data);
    } else if (region->kind == REGION_HEAP_BLOCK) {
        CHECK_OK(dtl_heap_free(region->data));
    } else {
        CHECK_OK(dtl_free(region->array));
    }
}
