/*
 * Where the system refuses to copy between processes, as containers do, data takes another route.
 * layouts: node windows
 * limit: 20
 */
#include "test/support/job.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static bool refuse(unsigned call)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
    };
    struct sock_fprog program = {LENGTH(rules), rules};
    return prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 &&
           prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &program) == 0;
}

static void exchange_through_registration(size_t bytes)
{
    char *own = malloc(bytes);
    CHECK(own);
    pattern_fill(own, bytes, dtl_rank());
    dtl_gptr at;
    CHECK_OK(dtl_register(own, bytes, &at));
    dtl_gptr next = gptr_from_next(at);
    CHECK_REMOTE(next, bytes, next_rank());
    CHECK_OK(dtl_barrier());

    char *sent = malloc(bytes);
    CHECK(sent);
    pattern_fill(sent, bytes, 7);
    CHECK_OK(dtl_put(next, sent, bytes));
    CHECK_OK(dtl_barrier());
    CHECK_PATTERN(own, bytes, 7);
    CHECK_OK(dtl_deregister(at));
    free(sent);
    free(own);
}

int main(void)
{
    if (!refuse(SYS_process_vm_readv) || !refuse(SYS_process_vm_writev))
        test_skip("this system has no seccomp filters");
    test_start();
    exchange_through_registration(SMALL_ARRAY);
    exchange_through_registration(LARGE_ARRAY);
    dtl_array *array = patterned_array(LARGE_ARRAY);
    CHECK_REMOTE(dtl_at(array, next_rank(), 0), LARGE_ARRAY, next_rank());
    CHECK_OK(dtl_free(array));
    return test_finish();
}
