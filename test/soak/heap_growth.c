/*
 * With no setting, one rank's heap grows from nothing to 8 GiB, and a peer reaches every block.
 * layouts: node windows nodes
 * limit: 600
 */
#include "test/support/job.h"
#include "test/support/usage.h"

#define BLOCK_BYTES (16 * MIB)
enum { BLOCKS = 8 * GIB / BLOCK_BYTES };

static void *blocks[BLOCKS];

static void grow(dtl_gptr *directory)
{
    for (int i = 0; i < BLOCKS; i++) {
        CHECK_OK(dtl_heap_alloc(BLOCK_BYTES, &blocks[i]));
        pattern_fill(blocks[i], BLOCK_BYTES, i);
        CHECK_OK(dtl_gptr_of(blocks[i], &directory[i]));
    }
    dtl_heap_info heap;
    CHECK_OK(dtl_query_heap(&heap));
    CHECK(heap.used_bytes >= 8 * GIB && heap.registered_bytes >= heap.used_bytes);
}

static void visit(const dtl_array *directory)
{
    for (int i = 0; i < BLOCKS; i++) {
        dtl_gptr block;
        unsigned char last;
        CHECK_OK(dtl_get(&block, dtl_at(directory, 0, (size_t)i * sizeof block), sizeof block));
        CHECK_REMOTE(block, SMALL_ARRAY, i);
        CHECK_OK(dtl_get(&last, dtl_gptr_add(block, BLOCK_BYTES - 1), 1));
        CHECK_EQUAL(last, pattern_byte(i, BLOCK_BYTES - 1));
    }
}

int main(void)
{
    test_start();
    skip_unless_memory(10 * GIB);
    dtl_array *directory = zeroed_array(BLOCKS * sizeof(dtl_gptr));
    if (dtl_rank() == 0)
        grow(dtl_data(directory));
    CHECK_OK(dtl_barrier());
    if (dtl_rank() == 1)
        visit(directory);
    CHECK_OK(dtl_barrier());
    for (int i = 0; i < BLOCKS; i++)
        CHECK_OK(dtl_heap_free(blocks[i]));
    return test_finish();
}
