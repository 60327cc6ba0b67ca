/* Puts from memory that malloc may have given back to the kernel and taken again. */
#include "test/support/check.h"
#include "test/support/job.h"

#include <malloc.h>
#include <stdlib.h>

enum { ROUNDS = 6 };

int main(void)
{
    mallopt(M_MMAP_THRESHOLD, 16 * MIB); /* so that the buffers come from brk */
    test_start();
    dtl_array *array = zeroed_array(LARGE_ARRAY);
    for (int round = 1; round <= ROUNDS; round++) {
        void *buffer = malloc(MIB);
        CHECK(buffer);
        pattern_fill(buffer, MIB, round);
        CHECK_OK(dtl_put(dtl_at(array, next_rank(), 0), buffer, MIB));
        CHECK_OK(dtl_barrier());
        CHECK_PATTERN(dtl_data(array), MIB, round);
        free(buffer);
        CHECK_OK(dtl_barrier());
    }
    CHECK_OK(dtl_free(array));
    return test_finish();
}
