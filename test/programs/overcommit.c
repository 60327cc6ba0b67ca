/* Each rank allocates two thirds of the machine's memory, in small parts, and touches none. */
#include "test/support/job.h"

#include <unistd.h>

int main(void)
{
    test_start();
    size_t machine = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    for (int part = 0; part < 200; part++) {
        dtl_array *array;
        CHECK_OK(
            dtl_alloc_local(machine / 300, &(dtl_alloc_options){.pages = DTL_PAGES_SMALL}, &array));
        CHECK_OK(dtl_barrier());
    }
    return test_finish();
}
