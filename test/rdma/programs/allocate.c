/*
 * Usage: allocate BYTES
 *
 * Allocates an array, uses it from another rank and says how much that pinned. If the memory is
 * refused, it says so and does the same with 8 bytes.
 */
#include "test/guest/probe.h"
#include "test/support/check.h"
#include "test/support/job.h"

#include <stdio.h>
#include <stdlib.h>

static void pass_word_around(dtl_array *array)
{
    int64_t word = dtl_rank() + 1;
    CHECK_OK(dtl_put(dtl_at(array, next_rank(), 0), &word, sizeof word));
    CHECK_OK(dtl_barrier());
    CHECK_EQUAL(*(int64_t *)dtl_data(array), previous_rank() + 1);
}

int main(int argc, char **argv)
{
    CHECK_EQUAL(argc, 2);
    size_t bytes = strtoull(argv[1], NULL, 10);
    test_start();
    CHECK_OK(dtl_barrier());
    size_t before = pinned_bytes();

    dtl_array *array;
    dtl_status status = dtl_alloc(bytes, NULL, &array);
    if (status != DTL_OK) {
        CHECK_EQUAL(status, DTL_ERR_NO_MEMORY);
        printf("rank %d was refused: %s\n", dtl_rank(), dtl_last_error());
        bytes = sizeof(int64_t);
        CHECK_OK(dtl_alloc(bytes, NULL, &array));
    }
    pass_word_around(array);

    long rise = job_max((long)pinned_bytes() - (long)before);
    if (dtl_rank() == 0)
        printf("%zu bytes pinned %ld KiB, beyond %zu at the start\n", bytes, rise / 1024,
               before / 1024);
    CHECK_OK(dtl_free(array));
    return test_finish();
}
