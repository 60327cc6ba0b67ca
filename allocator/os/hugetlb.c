#include "allocator/os/hugetlb.h"

#include "allocator/os/cgroup.h"
#include "allocator/os/mapping.h"
#include "allocator/os/sysfs.h"
#include "allocator/os/topology.h"
#include "util/assert.h"
#include "util/error.h"
#include "util/size_text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef HAVE_LIBHUGETLBFS
#include <hugetlbfs.h>
#endif

#define POOL_DIRECTORY "hugepages/hugepages-%zukB"
#define LARGEST_PAGE (16 * GIB)

static size_t pool_figure(size_t page_size, const char *name, size_t absent)
{
    return sysfs_number(absent, "/sys/kernel/mm/" POOL_DIRECTORY "/%s", page_size / KIB, name);
}

size_t hugetlb_sizes(size_t sizes[HUGETLB_MAX_SIZES])
{
    size_t count = 0;
    for (size_t size = 64 * KIB; size <= LARGEST_PAGE && count < HUGETLB_MAX_SIZES; size *= 2)
        if (pool_figure(size, "nr_hugepages", SIZE_MAX) != SIZE_MAX)
            sizes[count++] = size;
    return count;
}

size_t hugetlb_default_size(void)
{
    char text[4096];
    if (!sysfs_text(text, sizeof text, "/proc/meminfo"))
        return 0;
    return sysfs_field(text, "Hugepagesize:") * KIB;
}

struct hugetlb_pool hugetlb_pool(size_t page_size)
{
    struct hugetlb_pool pool = {
        .total = pool_figure(page_size, "nr_hugepages", 0),
        .free = pool_figure(page_size, "free_hugepages", 0),
        .reserved = pool_figure(page_size, "resv_hugepages", 0),
    };
    size_t overcommit = min_size(pool_figure(page_size, "nr_overcommit_hugepages", 0), UINT32_MAX);
    size_t surplus = pool_figure(page_size, "surplus_hugepages", 0);
    pool.available =
        pool.free - min_size(pool.free, pool.reserved) + overcommit - min_size(overcommit, surplus);
    return pool;
}

size_t hugetlb_free_on_numa(size_t page_size, unsigned number)
{
    size_t pages =
        sysfs_number(SIZE_MAX, "/sys/devices/system/node/node%u/" POOL_DIRECTORY "/free_hugepages",
                     number, page_size / KIB);
    if (pages != SIZE_MAX)
        return pages;
    /* A kernel built without NUMA has no such directory. */
    return number == 0 ? pool_figure(page_size, "free_hugepages", 0) : 0;
}

const char *hugetlb_mount(size_t page_size)
{
#ifdef HAVE_LIBHUGETLBFS
    return hugetlbfs_find_path_for_size((long)page_size);
#else
    (void)page_size;
    return NULL;
#endif
}

static dtl_status fail_short(size_t bytes, size_t page_size, const char *holder, size_t has)
{
    char knob[96] = "vm.nr_hugepages";
    if (page_size != hugetlb_default_size())
        snprintf(knob, sizeof knob, "/sys/kernel/mm/" POOL_DIRECTORY "/nr_hugepages",
                 page_size / KIB);
    return fail(DTL_ERR_NO_MEMORY, "%s needs %zu huge pages of %s and %s has %zu free; raise %s",
                SIZE_TEXT(bytes), bytes / page_size, SIZE_TEXT(page_size), holder, has, knob);
}

/* Surplus pages are made on demand, on whichever NUMA node asks. */
static bool grows_on_demand(const struct hugetlb_pool *pool)
{
    return pool->available + pool->reserved > pool->free;
}

dtl_status hugetlb_check(size_t bytes, size_t page_size)
{
    struct hugetlb_pool pool = hugetlb_pool(page_size);
    if (bytes / page_size > pool.available)
        return fail_short(bytes, page_size, "the pool", pool.available);

    size_t allowed = 0;
    for (unsigned numa = 0; numa < topology_numa_count(); numa++)
        allowed += hugetlb_free_on_numa(page_size, topology_numa(numa)->number);
    if (bytes / page_size > allowed && !grows_on_demand(&pool))
        return fail_short(bytes, page_size, "the pool on this process's NUMA nodes", allowed);

    struct cgroup_room group = cgroup_hugetlb_room(page_size);
    if (bytes > group.available)
        return fail(DTL_ERR_NO_MEMORY,
                    "%s of huge pages was asked for and this process's hugetlb cgroup has %s "
                    "available of %s; raise that limit",
                    SIZE_TEXT(bytes), SIZE_TEXT(group.available), SIZE_TEXT(group.limit));
    return DTL_OK;
}

dtl_status hugetlb_check_numa(size_t bytes, size_t page_size, dtl_placement placement,
                              unsigned numa)
{
    if (topology_numa_count() == 1)
        return DTL_OK;
    struct hugetlb_pool pool = hugetlb_pool(page_size);
    if (grows_on_demand(&pool))
        return DTL_OK;

    struct cpu_binding users = {0};
    if (placement == DTL_PLACE_FIRST_TOUCH)
        topology_binding(&users);
    else
        for (unsigned index = 0; index < topology_numa_count(); index++) {
            users.on_numa[index] = placement != DTL_PLACE_LOCAL || index == numa;
            users.numa_count += users.on_numa[index];
        }

    size_t share = max_size(1, bytes / page_size / max_size(1, users.numa_count));
    for (unsigned index = 0; index < topology_numa_count(); index++) {
        unsigned number = topology_numa(index)->number;
        size_t has = users.on_numa[index] ? hugetlb_free_on_numa(page_size, number) : SIZE_MAX;
        if (has < share)
            return fail(DTL_ERR_NO_MEMORY,
                        "%s needs %zu huge pages of %s on NUMA node %u and the pool has %zu free "
                        "there; raise /sys/devices/system/node/node%u/" POOL_DIRECTORY
                        "/nr_hugepages",
                        SIZE_TEXT(bytes), share, SIZE_TEXT(page_size), number, has, number,
                        page_size / KIB);
    }
    return DTL_OK;
}

dtl_status hugetlb_file_create(const char *name, size_t page_size, int *file)
{
    /* Unlike hugetlbfs_unlinked_fd, this has no moment at which a kill would leave a name. */
    const char *mount = hugetlb_mount(page_size);
    *file = mount ? open(mount, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600) : -1;
    return *file >= 0 ? DTL_OK : shared_file_create(name, page_size, file);
}

/* The reservation of a shared mapping belongs to the file, and outlives the mapping. */
dtl_status hugetlb_reserve(int file, size_t offset, size_t bytes, size_t page_size)
{
    ASSERT_ALIGNED(offset | bytes, page_size);
    void *passing = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, (off_t)offset);
    if (passing != MAP_FAILED) {
        munmap(passing, bytes);
        return DTL_OK;
    }
    int error = errno;
    size_t available = hugetlb_pool(page_size).available;
    if (available < bytes / page_size)
        return fail_short(bytes, page_size, "the pool", available);
    errno = error;
    return fail(DTL_ERR_NO_MEMORY,
                "the kernel will not reserve %s of huge pages (%m); raise the hugetlb cgroup's "
                "rsvd limit or the size of the hugetlbfs mount",
                SIZE_TEXT(bytes));
}

/* Punching a hole ends the reservation only of a page that exists, so each is made to exist. */
void hugetlb_unreserve(int file, size_t offset, size_t bytes, size_t page_size)
{
    for (size_t at = offset; at < offset + bytes; at += page_size) {
        while (fallocate(file, FALLOC_FL_KEEP_SIZE, (off_t)at, (off_t)page_size) != 0 &&
               errno == EINTR)
            continue;
        fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)at, (off_t)page_size);
    }
}
