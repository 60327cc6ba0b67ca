/* With DTL running in a session, the last rank fails: in shmem_init if there is an argument. */
#include "test/support/session.h"

#include <shmem.h>

int main(int count, char **arguments)
{
    (void)arguments;
    CHECK_OK(dtl_init_comm(session_open("MPI_THREAD_MULTIPLE")));
    if (dtl_rank() == dtl_size() - 1 && count > 1)
        shmem_init();
    else if (dtl_rank() == dtl_size() - 1)
        (void)dtl_alloc_local(1, NULL, NULL);
    return dtl_barrier();
}
