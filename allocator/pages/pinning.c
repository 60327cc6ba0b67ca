#include "allocator/pages/pinning.h"

#include "allocator/os/capacity.h"
#include "allocator/os/sysfs.h"
#include "allocator/pages/collapse.h"
#include "allocator/pages/residency.h"
#include "allocator/segment/address_pool.h"
#include "util/error.h"
#include "util/size_text.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>

static size_t pinned_bytes(void)
{
    char text[4096];
    return sysfs_text(text, sizeof text, "/proc/self/status") ? sysfs_field(text, "VmPin:") * KIB
                                                              : 0;
}

/* CAP_IPC_LOCK lifts the limit, but not that of a user namespace, so the kernel is asked. */
static bool is_enforced(size_t limit)
{
    size_t bytes = limit + small_page_size();
    void *trial = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
    if (trial == MAP_FAILED)
        return errno == EAGAIN || errno == EPERM;
    munmap(trial, bytes);
    return false;
}

dtl_status pinning_check_limit(size_t bytes)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return DTL_OK;
    size_t pinned = pinned_bytes();
    if (pinned + bytes <= limit.rlim_cur || !is_enforced(limit.rlim_cur))
        return DTL_OK;
    return fail(DTL_ERR_NO_MEMORY,
                "the network must pin %s more, and this rank has pinned %s of the %s that "
                "ulimit -l allows; set ulimit -l unlimited on every node",
                SIZE_TEXT(bytes), SIZE_TEXT(pinned), SIZE_TEXT(limit.rlim_cur));
}

static void subtract_resident(void *context, char *start, size_t bytes)
{
    (void)start;
    *(size_t *)context -= bytes;
}

size_t pinning_demand(const struct span *range)
{
    if (range->pages == DTL_PAGES_HUGETLB)
        return 0;
    size_t missing = range->bytes;
    return residency_visit(range, subtract_resident, &missing) == DTL_OK ? missing : range->bytes;
}

dtl_status pinning_prepare(const struct span *range)
{
    dtl_status status = pinning_check_limit(range->bytes);
    if (status == DTL_OK && capacity_check(pinning_demand(range)) != DTL_OK)
        status =
            fail(DTL_ERR_NO_MEMORY, "the network pins even untouched memory, so %s", error_cause());
    if (status == DTL_OK)
        status = collapse_by_touching(range);
    if (status == DTL_OK)
        collapse_cancel(range);
    return status;
}

struct span pinning_range_of(const struct segment *segment)
{
    return span_of_range(segment, segment->mapping.base, address_pool_offered_bytes(segment));
}

dtl_status pinning_prepare_segment(const struct segment *segment)
{
    segment_pin(segment); /* first, or another thread's free could punch a page that is pinned */
    struct span range = pinning_range_of(segment);
    dtl_status status = pinning_prepare(&range);
    if (status == DTL_OK)
        segment_note_resident(segment, range.bytes);
    return status;
}
