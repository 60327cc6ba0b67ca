/*
 * When one rank's memory cannot be opened by its peers, as in some containers, MPI takes over.
 * MPI must not count on reading its peers either.
 * layouts: node
 * env: UCX_TLS=tcp,self UCX_NET_DEVICES=lo OMPI_MCA_btl_vader_single_copy_mechanism=none
 */
#include "test/support/region.h"

#include <linux/capability.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* With them, root could open the files of a process that is not dumpable. */
static void drop_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};
    CHECK_EQUAL(syscall(SYS_capset, &header, none), 0);
}

static void check_region(enum region_kind kind)
{
    struct test_region region = test_region_open(kind, SMALL_ARRAY);
    CHECK_REMOTE(region.next, SMALL_ARRAY, next_rank());
    CHECK(dtl_rank() == 1 || !dtl_direct(region.next));
    CHECK(dtl_rank() == 1 || !dtl_cpu_atomics_safe(region.next));
    CHECK_OK(dtl_atomic(region.next, DTL_INT32, DTL_SWAP, &(int32_t){42}, NULL));
    CHECK_OK(dtl_barrier());
    CHECK_EQUAL(*(int32_t *)region.data, 42);
    test_region_close(&region);
}

int main(void)
{
    test_start_mpi();
    drop_capabilities();
    if (world_rank() == 1)
        CHECK_EQUAL(prctl(PR_SET_DUMPABLE, 0), 0);
    job_sync();

    setenv("DTL_TRANSPORT", "shm", 1);
    CHECK_FAILS(dtl_init(), DTL_ERR_UNSUPPORTED, "DTL_TRANSPORT");
    unsetenv("DTL_TRANSPORT");
    CHECK_OK(dtl_init());
    CHECK(dtl_rank() == 1 || !dtl_shares_memory(1));
    for (enum region_kind kind = 0; kind < REGION_KINDS; kind++)
        check_region(kind);
    int result = test_finish();
    prctl(PR_SET_DUMPABLE, 1); /* LeakSanitizer traces the process at exit */
    return result;
}
