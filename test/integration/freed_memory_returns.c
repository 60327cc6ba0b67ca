/*
 * Memory that other nodes could reach goes back to the system when it is freed.
 * layouts: node windows nodes
 */
#include "test/support/job.h"
#include "test/support/usage.h"

#include <string.h>

enum { STEPS = 6 };
#define STEP (16 * MIB)

static void grow_and_free_heap_block(void)
{
    void *block = NULL;
    for (size_t bytes = STEP; bytes <= STEPS * STEP; bytes += STEP) {
        dtl_gptr at;
        CHECK_OK(dtl_heap_realloc(bytes, &block));
        CHECK_OK(dtl_touch(block, bytes));
        pattern_fill(block, KIB, dtl_rank());
        CHECK_OK(dtl_gptr_of(block, &at));
        CHECK_REMOTE(gptr_from_next(at), KIB, next_rank());
        CHECK_OK(dtl_barrier());
    }
    CHECK_OK(dtl_heap_free(block));
}

static void publish_and_free_arrays(void)
{
    for (size_t bytes = STEP; bytes <= STEPS * STEP; bytes += STEP) {
        dtl_array *array;
        dtl_gptr at;
        CHECK_OK(dtl_alloc_local(bytes, NULL, &array));
        CHECK(!array_info(array).already_placed);
        CHECK_OK(dtl_touch(dtl_data(array), bytes));
        pattern_fill(dtl_data(array), KIB, (int)(bytes / STEP));
        CHECK_OK(dtl_publish(array, &at));
        CHECK_REMOTE(gptr_from_next(at), KIB, (int)(bytes / STEP));
        CHECK_OK(dtl_barrier());
        CHECK_OK(dtl_free(array));
    }
}

int main(void)
{
    test_start();
    size_t before = usage_now().memory_bytes;
    grow_and_free_heap_block();
    publish_and_free_arrays();
    CHECK_OK(dtl_barrier());
    CHECK(usage_now().memory_bytes < before + STEPS * STEP / 2);
    return test_finish();
}
