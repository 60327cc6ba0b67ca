/*
 * A collective allocation is refused if its parts fit the machine one by one but not together.
 * layouts: node crowd
 */
#include "test/support/job.h"

static const dtl_alloc_options untouched = {.pages = DTL_PAGES_SMALL};

/* More than half of what one rank can have, and well under all of it. */
static size_t most_of_the_machine(void)
{
    size_t bytes = GIB << 14;
    dtl_array *array;
    while (dtl_alloc_local(bytes, &untouched, &array) != DTL_OK)
        bytes -= bytes / 8;
    CHECK_OK(dtl_free(array));
    return (size_t)-job_max(-(long)(bytes - bytes / 4));
}

int main(void)
{
    test_start();
    size_t bytes = most_of_the_machine();
    dtl_array *array;
    CHECK_FAILS(dtl_alloc(bytes, &untouched, &array), DTL_ERR_NO_MEMORY, "together");
    CHECK(!array);
    check_still_usable();

    CHECK_OK(dtl_alloc(dtl_rank() == 0 ? bytes : 8, &untouched, &array));
    CHECK_OK(dtl_free(array));

    /* A commit cannot know what its array will need, so a sparse one can still be had. */
    CHECK_OK(dtl_alloc_local(bytes, &untouched, &array));
    CHECK_OK(dtl_commit(array));
    CHECK_OK(dtl_free(array));
    return test_finish();
}
