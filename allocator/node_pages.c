#include "allocator/node_pages.h"

#include "allocator/block_map.h"
#include "allocator/collapse.h"
#include "allocator/ranges.h"
#include "allocator/topology.h"

#include <pthread.h>

/* Freed memory is kept up to this much, so that a loop of allocate and free makes no system call.
 */
#define KEPT_BYTES (32 * MIB)
/* Pieces up to this size hold small objects, and are worth a huge page before their first use. */
#define SMALL_PIECE (64 * KIB)

struct node_pages {
    _Alignas(CACHE_LINE) pthread_mutex_t lock;
    struct ranges free;
    size_t surplus;   /* given back since the last trim, and not taken again */
    size_t page_size; /* the smallest it has drawn on; 0 at first */
};

static struct node_pages nodes[TOPOLOGY_MAX_NODES];
static pthread_once_t locks_made = PTHREAD_ONCE_INIT;

static void make_locks(void)
{
    for (size_t node = 0; node < COUNT_OF(nodes); node++)
        pthread_mutex_init(&nodes[node].lock, NULL);
}

static struct node_pages *lock_node(unsigned node)
{
    pthread_once(&locks_made, make_locks);
    pthread_mutex_lock(&nodes[node].lock);
    return &nodes[node];
}

static bool needs_policy(void)
{
    return topology_node_count() > 1;
}

dtl_status node_span_take(unsigned node, size_t bytes, size_t alignment, struct span *span)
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

void node_span_give(const struct segment *segment, char *data, size_t bytes)
{
    struct span span = span_of_range(segment, data, bytes);
    span.has_policy = needs_policy();
    span_release(&span);
}

static dtl_status take_piece(struct node_pages *pages, size_t bytes, size_t alignment, char **data)
{
    *data = ranges_take(&pages->free, bytes, alignment);
    pages->surplus -= min_size(pages->surplus, bytes);
    if (*data)
        return DTL_OK;
    struct span span;
    dtl_status status = node_span_take((unsigned)(pages - nodes), bytes, alignment, &span);
    if (status != DTL_OK)
        return status;
    if (pages->page_size == 0 || span.page_size < pages->page_size)
        pages->page_size = span.page_size;
    /* The span may continue a free range, and the piece then starts there. */
    ranges_add(&pages->free, span.data, span.bytes);
    *data = ranges_take(&pages->free, bytes, alignment);
    if (!*data)
        *data = span.data; /* ranges_add had no memory, so the set never had it */
    return DTL_OK;
}

dtl_status node_piece_take(unsigned node, size_t bytes, size_t alignment, char **data)
{
    struct node_pages *pages = lock_node(node);
    dtl_status status = take_piece(pages, bytes, alignment, data);
    pthread_mutex_unlock(&pages->lock);
    if (status == DTL_OK && bytes <= SMALL_PIECE) {
        struct span piece = span_of_range(segment_of(*data), *data, bytes);
        collapse_early(&piece);
    }
    return status;
}

/* Releases the whole pages of a range, and leaves its ends in `ends`. */
static void release_pages(char *start, size_t bytes, struct ranges *ends)
{
    const struct segment *segment = segment_of(start);
    size_t page_size = segment->backing.page_size;
    size_t head = min_size(bytes, -(uintptr_t)start & (page_size - 1));
    size_t whole = round_down(bytes - head, page_size);
    if (whole)
        node_span_give(segment, start + head, whole);
    ranges_add(ends, start, head);
    ranges_add(ends, start + head + whole, bytes - head - whole);
}

static void trim(struct node_pages *pages)
{
    struct ranges ends = {0};
    char *start;
    size_t bytes;
    while ((start = ranges_take_whole(&pages->free, pages->page_size, &bytes)))
        release_pages(start, bytes, &ends);
    while ((start = ranges_take_whole(&ends, 0, &bytes)))
        ranges_add(&pages->free, start, bytes);
    pages->surplus = 0;
}

void node_piece_give(unsigned node, char *data, size_t bytes)
{
    _Atomic uint64_t *words = block_word(segment_of(data), data);
    for (size_t grain = 0; grain < bytes / BLOCK_MAP_GRAIN; grain++)
        block_entry_store(&words[grain], (struct block_entry){.kind = BLOCK_NONE});

    struct node_pages *pages = lock_node(node);
    ranges_add(&pages->free, data, bytes);
    pages->surplus += bytes;
    if (pages->surplus > KEPT_BYTES)
        trim(pages);
    pthread_mutex_unlock(&pages->lock);
}

void node_pages_trim(void)
{
    for (unsigned node = 0; node < topology_node_count(); node++) {
        struct node_pages *pages = lock_node(node);
        trim(pages);
        pthread_mutex_unlock(&pages->lock);
    }
}

void node_pages_forget(void)
{
    for (unsigned node = 0; node < topology_node_count(); node++) {
        ranges_clear(&nodes[node].free);
        nodes[node].surplus = nodes[node].page_size = 0;
    }
}
