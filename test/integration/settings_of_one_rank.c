/*
 * A setting that is bad or different on one rank fails dtl_init on all, by name.
 * layouts: node
 */
#include "test/support/job.h"
#include "test/support/usage.h"

#include <stdlib.h>
#include <string.h>

static void init_fails(int culprit, const char *name, const char *value, dtl_status status)
{
    if (world_rank() == culprit)
        setenv(name, value, 1);
    CHECK_FAILS(dtl_init(), status, name);
    CHECK(status != DTL_ERR_CONFIG || strstr(dtl_last_error(), value));
    CHECK_EQUAL(dtl_size(), 0);
    CHECK_EQUAL(dtl_files_in_use(), 0);
    unsetenv(name);
}

int main(void)
{
    test_start_mpi();
    init_fails(0, "DTL_HEAP_SIZE", "20Mxyz", DTL_ERR_CONFIG);
    init_fails(1, "DTL_HEAP_SIZE", "1,5G", DTL_ERR_CONFIG);
    init_fails(1, "DTL_MAX_WINDOWS", "-1", DTL_ERR_CONFIG);
    init_fails(0, "DTL_TRANSPORT", "mpi", DTL_ERR_MISMATCH);
    init_fails(1, "DTL_DYNAMIC_REGISTRATION", "off", DTL_ERR_MISMATCH);

    /* Values are compared, not spellings, and some settings may differ. */
    setenv("DTL_TRANSPORT", world_rank() ? " AUTO\r" : "", 1);
    setenv("DTL_NUMA", world_rank() ? "interleave" : "local", 1);
    setenv("DTL_LOG", world_rank() ? "error" : "warn", 1);
    CHECK_OK(dtl_init());
    check_still_usable();
    return test_finish();
}
