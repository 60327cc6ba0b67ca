/*
 * On a model of a network that pins, the symmetric heap grows in small steps, on huge pages.
 * layouts: nodes mixed
 */
#include "test/pinning_model/pinning_model.h"
#include "test/support/job.h"

#include <shmem.h>

int main(void)
{
    test_start_mpi();
    shmem_init();
    size_t at_start = model_registered_bytes(PIN_CREATED | PIN_ATTACHED);
    size_t faulted = model_faulted_bytes();
    dtl_array *touched;
    CHECK_OK(dtl_alloc_local(6 * MIB, NULL, &touched));
    CHECK_OK(dtl_touch(dtl_data(touched), 6 * MIB));

    CHECK(shmem_malloc(8));
    CHECK(model_registered_bytes(PIN_CREATED | PIN_ATTACHED) - at_start <= 8 * MIB);
    for (size_t asked = 6 * MIB; asked <= 72 * MIB; asked += 6 * MIB) {
        char *block = shmem_align(2 * MIB, 6 * MIB);
        dtl_page_info pages;
        CHECK_OK(dtl_query_pages(block, 6 * MIB, &pages));
        CHECK_EQUAL(pages.huge_bytes, array_info(touched).huge_bytes);
        CHECK(model_registered_bytes(PIN_CREATED | PIN_ATTACHED) - at_start <=
              asked * 3 / 2 + 4 * MIB);
    }
    CHECK_EQUAL(model_faulted_bytes(), faulted);
    shmem_finalize();
    test_finish_mpi();
    return 0;
}
