#include "allocator/pages/placement.h"

#include "allocator/os/topology.h"
#include "allocator/settings.h"
#include "util/assert.h"
#include "util/log.h"

#include <stdlib.h>
#include <sys/mman.h>

/* In place of a NUMA node's index. */
enum { ALL_NUMA = TOPOLOGY_MAX_NUMA, NO_POLICY };

static bool set_policy_at(char *data, size_t bytes, unsigned numa)
{
    if (numa == NO_POLICY)
        return topology_forget_policy(data, bytes);
    return numa == ALL_NUMA ? topology_interleave(data, bytes) : topology_prefer(data, bytes, numa);
}

static bool file_keeps_policy(const struct span *span)
{
    return span->pages != DTL_PAGES_HUGETLB && segment_file(span->segment) >= 0;
}

/* Through a passing mapping, because a policy splits the mapping that it is set through. */
static bool set_file_policy(int file, size_t offset, size_t bytes, unsigned numa)
{
    char *passing = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, (off_t)offset);
    if (passing == MAP_FAILED)
        return false;
    /* The kernel skips a change to what the mapping has already, whatever the file has. */
    bool done = (numa != NO_POLICY || set_policy_at(passing, bytes, ALL_NUMA)) &&
                set_policy_at(passing, bytes, numa);
    munmap(passing, bytes);
    return done;
}

static bool set_policy(const struct span *span, size_t offset, size_t bytes, unsigned numa)
{
    ASSERT_ALIGNED((span->segment_offset + offset) | bytes, span->page_size);
    if (file_keeps_policy(span))
        return set_file_policy(segment_file(span->segment), span->segment_offset + offset, bytes,
                               numa);
    return set_policy_at(span->data + offset, bytes, numa);
}

static bool place_blocks(const struct span *span)
{
    size_t pages = span->bytes / span->page_size;
    unsigned numa_count = topology_numa_count();
    for (unsigned numa = 0; numa < numa_count; numa++) {
        size_t start = pages * numa / numa_count * span->page_size;
        size_t end = pages * (numa + 1) / numa_count * span->page_size;
        if (start < end && !set_policy(span, start, end - start, numa))
            return false;
    }
    return true;
}

static bool place_interleaved(const struct span *span)
{
    unsigned numa_count = topology_numa_count();
    if (span->pages != DTL_PAGES_THP || !file_keeps_policy(span) || numa_count == 1)
        return set_policy(span, 0, span->bytes, ALL_NUMA);
    /* The kernel would deal out small pages, which could not be collapsed without moving. */
    for (size_t offset = 0; offset < span->bytes; offset += span->page_size) {
        size_t page = (span->segment_offset + offset) / span->page_size;
        if (!set_policy(span, offset, span->page_size, (unsigned)(page % numa_count)))
            return false;
    }
    return true;
}

void placement_apply(const struct span *span, dtl_placement placement, unsigned numa)
{
    static atomic_flag said = ATOMIC_FLAG_INIT;
    bool done = true;
    if (placement == DTL_PLACE_INTERLEAVE)
        done = place_interleaved(span);
    else if (placement == DTL_PLACE_BLOCK)
        done = place_blocks(span);
    else if (placement == DTL_PLACE_LOCAL)
        done = set_policy(span, 0, span->bytes, numa);
    if (!done)
        log_warn_once(&said, "mbind failed (%m), so pages are placed by first touch instead; in a "
                             "container, allow mbind (CAP_SYS_NICE)");
}

void placement_reset(const struct span *span)
{
    if (!set_policy(span, 0, span->bytes, NO_POLICY))
        log_line(LOG_DEBUG, "cannot reset the NUMA policy of freed pages (%m)");
}

static long threads_wanted(void)
{
    const char *text = getenv("OMP_NUM_THREADS");
    return text ? strtol(text, NULL, 10) : 0;
}

void placement_check_binding(void)
{
    static atomic_flag checked = ATOMIC_FLAG_INIT;
    unsigned numa_count = topology_numa_count();
    if (numa_count == 1 || atomic_flag_test_and_set(&checked))
        return;
    struct cpu_binding binding;
    topology_binding(&binding);
    /* A rank for each NUMA node, with a CPU for each thread, is binding done on purpose. */
    bool numa_unused = (unsigned)allocator_settings()->ranks_on_node < numa_count;
    if (binding.numa_count == 1 && (numa_unused || threads_wanted() > binding.cpus))
        log_line(LOG_WARN,
                 "this rank is bound to %u CPU%s of one NUMA node out of %u, so first touch puts "
                 "all its pages there; launch with --bind-to none (srun: --cpu-bind=none), run a "
                 "rank for each NUMA node, or set DTL_NUMA",
                 binding.cpus, binding.cpus == 1 ? "" : "s", numa_count);
}
