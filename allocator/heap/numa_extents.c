#include "allocator/heap/numa_extents.h"

#include "allocator/os/topology.h"
#include "allocator/pages/collapse.h"
#include "allocator/pages/span_supply.h"
#include "allocator/segment/range_tree.h"

#include <pthread.h>

/* Idle pages are kept up to this much, so that a loop of allocate and free makes no system call. */
#define KEPT_BYTES (32 * MIB)
/* Small pages are drawn this many at a time, since each draw takes system calls. */
#define LEAST_RUN (2 * MIB)
/* Pieces up to this size hold small objects, and are worth a huge page before their first use. */
#define SMALL_PIECE (64 * KIB)

struct numa_extents {
    _Alignas(CACHE_LINE) pthread_mutex_t lock;
    struct range_tree free;
    size_t idle_bytes; /* in runs that are wholly free */
    size_t page_size;  /* the smallest it has drawn on; 0 at first */
};

static struct numa_extents nodes[TOPOLOGY_MAX_NUMA];
static pthread_once_t locks_made = PTHREAD_ONCE_INIT;

static void make_locks(void)
{
    for (size_t node = 0; node < COUNT_OF(nodes); node++)
        pthread_mutex_init(&nodes[node].lock, NULL);
}

static struct numa_extents *lock_node(unsigned node)
{
    pthread_once(&locks_made, make_locks);
    pthread_mutex_lock(&nodes[node].lock);
    return &nodes[node];
}

static bool needs_policy(void)
{
    return topology_numa_count() > 1;
}

dtl_status numa_span_take(unsigned node, size_t bytes, size_t alignment, struct span *span)
{
    struct span_request request = {
        .use = SPAN_FOR_HEAP,
        .bytes = bytes,
        .alignment = alignment,
        .placement = needs_policy() ? DTL_PLACE_LOCAL : DTL_PLACE_FIRST_TOUCH,
        .node = node,
    };
    dtl_status status = span_obtain(request, span);
    if (status == DTL_OK)
        collapse_later(span);
    return status;
}

void numa_span_give(const struct segment *segment, char *data, size_t bytes)
{
    struct span span = span_of_range(segment, data, bytes);
    span.has_policy = needs_policy();
    span_release(&span);
}

/* Idle pages go back in runs of at least this, as each change of policy may split a mapping. */
static size_t least_release(void)
{
    return needs_policy() ? LEAST_RUN : 0;
}

static size_t run_bytes(const struct segment *segment)
{
    return max_size(segment->kind.page_size, least_release());
}

/* The bytes of the runs that a taken piece alone keeps from being idle. */
static size_t bytes_held_by(const struct numa_extents *pages, const char *data, size_t bytes)
{
    size_t run = run_bytes(segment_of(data));
    uintptr_t start = (uintptr_t)data;
    uintptr_t end = start + bytes;
    size_t before = start & (run - 1);
    size_t after = -end & (run - 1);
    uintptr_t first = start - before;
    uintptr_t last = end + after;
    if (!range_tree_contain(&pages->free, data - before, before))
        first += run;
    if (!range_tree_contain(&pages->free, data + bytes, after))
        last -= run;
    return last > first ? last - first : 0;
}

static void add_free(struct numa_extents *pages, char *data, size_t bytes)
{
    pages->idle_bytes += bytes_held_by(pages, data, bytes);
    range_tree_add(&pages->free, data, bytes);
}

static char *take_free(struct numa_extents *pages, size_t bytes, size_t alignment)
{
    char *data = range_tree_take(&pages->free, bytes, alignment);
    if (data)
        pages->idle_bytes -= min_size(pages->idle_bytes, bytes_held_by(pages, data, bytes));
    return data;
}

static dtl_status take_piece(struct numa_extents *pages, size_t bytes, size_t alignment,
                             char **data)
{
    *data = take_free(pages, bytes, alignment);
    if (*data)
        return DTL_OK;
    unsigned node = (unsigned)(pages - nodes);
    struct span span;
    dtl_status status = numa_span_take(node, max_size(bytes, LEAST_RUN), alignment, &span);
    if (status == DTL_ERR_NO_MEMORY && bytes < LEAST_RUN)
        status = numa_span_take(node, bytes, alignment, &span);
    if (status != DTL_OK)
        return status;
    if (pages->page_size == 0 || span.page_size < pages->page_size)
        pages->page_size = span.page_size;
    /* The span may continue a free range, and the piece then starts there. */
    add_free(pages, span.data, span.bytes);
    *data = take_free(pages, bytes, alignment);
    if (!*data)
        *data = span.data; /* range_tree_add had no memory, so the set never had it */
    return DTL_OK;
}

dtl_status numa_extent_take(unsigned node, size_t bytes, size_t alignment, char **data)
{
    struct numa_extents *pages = lock_node(node);
    dtl_status status = take_piece(pages, bytes, alignment, data);
    pthread_mutex_unlock(&pages->lock);
    if (status == DTL_OK && bytes <= SMALL_PIECE) {
        struct span piece = span_of_range(segment_of(*data), *data, bytes);
        collapse_early(&piece);
    }
    return status;
}

/* Releases the whole pages of a range, in multiples of `least`, and leaves its ends in `ends`. */
static void release_pages(char *start, size_t bytes, size_t least, struct range_tree *ends)
{
    const struct segment *segment = segment_of(start);
    size_t unit = max_size(segment->kind.page_size, least);
    size_t head = min_size(bytes, -(uintptr_t)start & (unit - 1));
    size_t whole = round_down(bytes - head, unit);
    if (whole)
        numa_span_give(segment, start + head, whole);
    range_tree_add(ends, start, head);
    range_tree_add(ends, start + head + whole, bytes - head - whole);
}

static void trim(struct numa_extents *pages, size_t least)
{
    struct range_tree ends = {0};
    char *start;
    size_t bytes;
    while ((start = range_tree_take_whole(&pages->free, max_size(pages->page_size, least), &bytes)))
        release_pages(start, bytes, least, &ends);
    while ((start = range_tree_take_whole(&ends, 0, &bytes)))
        range_tree_add(&pages->free, start, bytes);
    pages->idle_bytes = 0;
}

void numa_extent_give(unsigned node, char *data, size_t bytes)
{
    struct numa_extents *pages = lock_node(node);
    add_free(pages, data, bytes);
    if (pages->idle_bytes > max_size(KEPT_BYTES, run_bytes(segment_of(data))))
        trim(pages, least_release());
    pthread_mutex_unlock(&pages->lock);
}

void numa_extents_trim(void)
{
    for (unsigned node = 0; node < topology_numa_count(); node++) {
        struct numa_extents *pages = lock_node(node);
        trim(pages, 0);
        pthread_mutex_unlock(&pages->lock);
    }
}

void numa_extents_forget(void)
{
    for (unsigned node = 0; node < topology_numa_count(); node++) {
        range_tree_clear(&nodes[node].free);
        nodes[node].idle_bytes = nodes[node].page_size = 0;
    }
}
