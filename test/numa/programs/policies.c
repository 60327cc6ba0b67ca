/* Interleave, block and local put pages where they promise, whichever thread touches them. */
#include "test/guest/probe.h"
#include "test/support/check.h"

#include <omp.h>

#define BYTES (8 * MIB)

static dtl_array *allocate_on_thread(int thread, dtl_placement placement)
{
    dtl_array *array = NULL;
#pragma omp parallel num_threads(NODES)
    if (omp_get_thread_num() == thread) {
        CHECK_EQUAL(own_node(), thread);
        CHECK_OK(dtl_alloc_local(BYTES, &(dtl_alloc_options){.placement = placement}, &array));
    }
    return array;
}

/* Node 0 touches every page, so first touch alone would put them all there. */
static dtl_array *committed_array(int allocating_thread, dtl_placement placement)
{
    dtl_array *array = allocate_on_thread(allocating_thread, placement);
    CHECK_EQUAL(own_node(), 0);
    touch_pages(dtl_data(array), BYTES, 1);
    CHECK_OK(dtl_commit(array));

    dtl_array_info info;
    CHECK_OK(dtl_query_array(array, &info));
    CHECK_EQUAL(info.huge_bytes, info.pages == DTL_PAGES_SMALL ? 0 : BYTES);
    return array;
}

static void interleave_alternates(void)
{
    dtl_array *array = committed_array(0, DTL_PLACE_INTERLEAVE);
    dtl_array_info info;
    CHECK_OK(dtl_query_array(array, &info));
    const char *data = dtl_data(array);
    for (size_t offset = 0; offset < BYTES; offset += NODES * info.page_size)
        for (int node = 0; node < NODES; node++)
            CHECK_EQUAL(bytes_on_node(data + offset, NODES * info.page_size, node), info.page_size);
    CHECK_OK(dtl_free(array));
}

static void block_gives_each_node_one_run(void)
{
    dtl_array *array = committed_array(0, DTL_PLACE_BLOCK);
    const size_t run = BYTES / NODES;
    for (int node = 0; node < NODES; node++)
        CHECK_EQUAL(bytes_on_node((char *)dtl_data(array) + (size_t)node * run, run, node), run);
    CHECK_OK(dtl_free(array));
}

static void local_follows_the_allocating_thread(int thread)
{
    dtl_array *array = committed_array(thread, DTL_PLACE_LOCAL);
    CHECK_EQUAL(bytes_on_node(dtl_data(array), BYTES, thread), BYTES);
    CHECK_OK(dtl_free(array));
}

int main(void)
{
    test_start();
    interleave_alternates();
    block_gives_each_node_one_run();
    local_follows_the_allocating_thread(0);
    if (test_threads_allowed())
        local_follows_the_allocating_thread(1);
    return test_finish();
}
