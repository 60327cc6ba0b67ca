/* A heap block is on the node of the thread that allocated it, whichever thread touches it. */
#include "test/guest/probe.h"
#include "test/support/check.h"

#include <omp.h>

static void check_block_of_each_thread(size_t bytes)
{
    void *blocks[NODES];
#pragma omp parallel num_threads(NODES)
    {
        CHECK_EQUAL(own_node(), omp_get_thread_num());
        CHECK_OK(dtl_heap_alloc(bytes, &blocks[omp_get_thread_num()]));
    }
    for (int node = 0; node < NODES; node++) {
        touch_pages(blocks[node], bytes, 1);
        CHECK(bytes_on_node(blocks[node], bytes, node) >= bytes);
    }

    /* Each thread frees the other's block, which its cache must not hand out as its own. */
#pragma omp parallel num_threads(NODES)
    CHECK_OK(dtl_heap_free(blocks[NODES - 1 - omp_get_thread_num()]));
}

int main(void)
{
    static const size_t sizes[] = {64, 3000, 100000, MIB, 5 * MIB};
    test_start();
    for (int round = 0; round < 2; round++)
        for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
            check_block_of_each_thread(sizes[i]);
    return test_finish();
}
