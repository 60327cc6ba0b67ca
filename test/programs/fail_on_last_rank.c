/* The last rank reads past the end of an array while the others wait for it. */
#include "test/support/job.h"

#include <stdio.h>

int main(void)
{
    test_start();
    dtl_array *array = patterned_array(SMALL_ARRAY);
    dtl_gptr past_the_end = dtl_at(array, 0, SMALL_ARRAY + 1);
    CHECK(!dtl_direct(past_the_end)); /* which is no error */
    if (dtl_rank() == dtl_size() - 1) {
        puts("before the error");
        fflush(stdout);
        char byte;
        CHECK_FAILS(dtl_get(&byte, past_the_end, 1), DTL_ERR_RANGE, "dtl_get");
        puts("after the error");
    }
    CHECK_OK(dtl_barrier());
    return test_finish();
}
