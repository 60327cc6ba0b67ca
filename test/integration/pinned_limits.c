/*
 * What a network would pin past ulimit -l or the machine's memory is refused, with the cause.
 * layouts: nodes mixed
 */
#include "test/pinning_model/pinning_model.h"
#include "test/support/job.h"

#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static void limit_locked_memory(size_t bytes)
{
    model_obeys_ulimit();
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    CHECK_EQUAL(syscall(SYS_capget, &header, sets), 0);
    sets[0].effective &= ~(1U << CAP_IPC_LOCK);
    CHECK_EQUAL(syscall(SYS_capset, &header, sets), 0);
    CHECK_EQUAL(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){bytes, bytes}), 0);
}

static void is_refused_past_ulimit(void)
{
    if (dtl_rank() == 0)
        limit_locked_memory(6 * MIB);
    dtl_array *array = patterned_local(dtl_rank() == 0 ? 8 * MIB : 4 * MIB);
    CHECK_FAILS(dtl_commit(array), DTL_ERR_NO_MEMORY, "ulimit -l");
    if (dtl_rank() == 0) {
        dtl_gptr at;
        void *block;
        CHECK_FAILS(dtl_publish(array, &at), DTL_ERR_NO_MEMORY, "ulimit -l");
        CHECK_FAILS(dtl_register(dtl_data(array), 8 * MIB, &at), DTL_ERR_NO_MEMORY, "ulimit -l");
        CHECK_OK(dtl_heap_alloc(8 * MIB, &block));
        CHECK_FAILS(dtl_gptr_of(block, &at), DTL_ERR_NO_MEMORY, "ulimit -l");
        CHECK_OK(dtl_heap_free(block));
    }
    CHECK_PATTERN(dtl_data(array), 4 * MIB, dtl_rank());
    CHECK_OK(dtl_free(array));
    check_still_usable();
}

/* Without pinning such an array can be committed, as it may stay sparse. */
static void is_refused_past_memory(void)
{
    static const dtl_alloc_options untouched = {.pages = DTL_PAGES_SMALL};
    size_t bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)getpagesize();
    dtl_array *array = NULL;
    while (dtl_alloc_local(bytes, &untouched, &array) != DTL_OK)
        bytes -= bytes / 8;
    CHECK_OK(dtl_free(array));
    bytes =
        dtl_shares_memory(next_rank()) || dtl_shares_memory(previous_rank()) ? bytes / 4 * 3 : 8;
    if (job_max((long)bytes) == 8)
        return;
    CHECK_OK(dtl_alloc_local(bytes, &untouched, &array));
    CHECK_FAILS(dtl_commit(array), DTL_ERR_NO_MEMORY, "together");
    CHECK_EQUAL(array_info(array).resident_bytes, 0);
    CHECK_OK(dtl_free(array));
}

int main(void)
{
    struct rlimit limit;
    CHECK_EQUAL(prlimit(0, RLIMIT_MEMLOCK, NULL, &limit), 0);
    if (limit.rlim_max < 6 * MIB)
        test_skip("ulimit -l is under 6 MiB here");
    test_start();
    CHECK(dtl_registration_pins());
    is_refused_past_memory();
    is_refused_past_ulimit();
    return test_finish();
}
