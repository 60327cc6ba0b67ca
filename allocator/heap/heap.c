#include "allocator/heap/heap.h"

#include "allocator/heap/numa_extents.h"
#include "allocator/heap/thread_cache.h"
#include "allocator/os/topology.h"
#include "allocator/pages/collapse.h"
#include "allocator/segment/address_pool.h"
#include "allocator/settings.h"
#include "util/error.h"

/*
 * jemalloc caches nothing larger than LARGEST_IN_ARENA, and its size classes and padding would
 * waste up to a quarter of the heap, so larger blocks go round it. From SPAN_BLOCK_PAGES huge pages
 * up they have pages of their own.
 */
enum { LARGEST_IN_ARENA = 32 * KIB, SPAN_BLOCK_PAGES = 4 };

static _Atomic size_t large_block_bytes;

struct block {
    const struct segment *segment;
    _Atomic uint64_t *word;
    struct block_entry entry;
};

static dtl_status alloc_cached(struct thread_cache *cache, size_t bytes, void **data)
{
    struct block_stack *stack = thread_cache_stack(cache, bytes);
    dtl_status status = stack->count > 0 ? DTL_OK : thread_cache_fill(cache, bytes);
    if (status == DTL_OK)
        *data = stack->blocks[--stack->count];
    return status;
}

static dtl_status alloc_from_arena(unsigned numa, size_t bytes, size_t alignment, void **data)
{
    struct thread_cache *cache = thread_cache_open(numa);
    bytes = jemalloc_round_size(max_size(bytes, CACHE_QUANTUM), alignment);
    dtl_status status;
    if (cache && bytes <= CACHED_BYTES) {
        status = alloc_cached(cache, bytes, data);
    } else {
        status = jemalloc_alloc(numa, cache ? cache->tcache : NO_TCACHE, bytes, alignment, data);
        if (status == DTL_OK)
            thread_cache_record(numa, *data, bytes);
    }
    if (cache)
        thread_cache_leave(cache);
    return status;
}

static void record_large(enum block_kind kind, unsigned numa, const void *data, size_t bytes)
{
    struct block_entry entry = {
        .kind = (uint8_t)kind,
        .numa = (uint8_t)numa,
        .grains = (uint32_t)(bytes / BLOCK_MAP_GRAIN),
    };
    block_entry_store(block_word(segment_of(data), data), entry);
    large_block_bytes += bytes;
}

static dtl_status alloc_extent(unsigned numa, size_t bytes, size_t alignment, void **data)
{
    char *extent;
    bytes = round_up(bytes, BLOCK_MAP_GRAIN);
    dtl_status status =
        numa_extent_take(numa, bytes, max_size(alignment, BLOCK_MAP_GRAIN), &extent);
    if (status != DTL_OK)
        return status;
    record_large(BLOCK_EXTENT, numa, extent, bytes);
    *data = extent;
    return DTL_OK;
}

static dtl_status alloc_span(unsigned numa, size_t bytes, size_t alignment, void **data, bool *zero)
{
    struct span span;
    dtl_status status = numa_span_take(numa, bytes, alignment, &span);
    if (status != DTL_OK)
        return status;
    if (span.bytes / BLOCK_MAP_GRAIN > UINT32_MAX) {
        numa_span_give(span.segment, span.data, span.bytes);
        return fail(DTL_ERR_NO_MEMORY, "a heap block must be under 16 TiB; use an array");
    }
    record_large(BLOCK_SPAN, numa, span.data, span.bytes);
    *data = span.data;
    *zero = !span.already_placed;
    return DTL_OK;
}

static dtl_status try_alloc(size_t bytes, size_t alignment, void **data, bool *zero)
{
    unsigned numa = topology_current_numa();
    size_t reach = max_size(bytes, alignment);
    if (reach <= LARGEST_IN_ARENA)
        return alloc_from_arena(numa, bytes, alignment, data);
    if (reach < SPAN_BLOCK_PAGES * allocator_huge_page_size())
        return alloc_extent(numa, max_size(bytes, 1), alignment, data);
    return alloc_span(numa, max_size(bytes, 1), alignment, data, zero);
}

static dtl_status alloc_uncached(size_t bytes, size_t alignment, bool zeroed, void **data)
{
    void *block = NULL;
    bool zero = false;
    dtl_status status = try_alloc(bytes, alignment, &block, &zero);
    if (unlikely(status == DTL_ERR_NO_MEMORY)) {
        heap_trim();
        status = try_alloc(bytes, alignment, &block, &zero);
    }
    if (status != DTL_OK)
        return status;
    *data = zeroed && !zero ? memset(block, 0, bytes) : block;
    return DTL_OK;
}

/* A size class that is a multiple of an alignment has every block so aligned. */
static bool pop_aligned(size_t bytes, size_t alignment, void **data)
{
    return bytes <= CACHED_BYTES && alignment <= CACHED_BYTES &&
           thread_cache_pop(alignment ? round_up(max_size(bytes, 1), alignment) : bytes, data);
}

dtl_status heap_alloc(size_t bytes, size_t alignment, void **data)
{
    return pop_aligned(bytes, alignment, data) ? DTL_OK
                                               : alloc_uncached(bytes, alignment, false, data);
}

dtl_status heap_alloc_zeroed(size_t bytes, void **data)
{
    if (!thread_cache_pop(bytes, data))
        return alloc_uncached(bytes, 0, true, data);
    memset(*data, 0, bytes);
    return DTL_OK;
}

static bool is_live(struct block_entry entry, const void *data)
{
    if (entry.kind >= BLOCK_EXTENT)
        return (uintptr_t)data % BLOCK_MAP_GRAIN == 0;
    if (entry.kind < BLOCK_CLASS_LIMIT && thread_cache_ends_with(entry.kind, data))
        return false;
    return block_starts_at(entry, data);
}

static dtl_status find_block(void *data, struct block *block)
{
    block->segment = segment_of(data);
    if (!block->segment || !block->segment->is_heap)
        return fail(DTL_ERR_INVALID,
                    "%p is not in DTL's heap; pass a pointer that dtl_heap_alloc "
                    "gave to this rank",
                    data);
    block->word = block_word(block->segment, data);
    block->entry = block_entry_load(block->word);
    if (!is_live(block->entry, data))
        return fail(DTL_ERR_INVALID,
                    "%p is not the start of a live heap block; pass the pointer "
                    "that dtl_heap_alloc gave, and free it only once",
                    data);
    return DTL_OK;
}

static size_t block_bytes(const struct block *block, const void *data)
{
    if (block->entry.kind >= BLOCK_EXTENT)
        return (size_t)block->entry.grains * BLOCK_MAP_GRAIN;
    return jemalloc_block_size(data);
}

static void free_to_arena(const struct block *block, void *data)
{
    /* Another NUMA node's block goes home, or this thread would hand it out again. */
    unsigned numa = topology_current_numa();
    struct thread_cache *cache = numa == block->entry.numa ? thread_cache_open(numa) : NULL;
    if (!cache) {
        jemalloc_free(NO_TCACHE, data);
        return;
    }
    cache->base = (uintptr_t)block->segment->mapping.base;
    cache->bytes = block->segment->mapping.bytes;
    cache->block_map = block->segment->block_map;
    if (block->entry.kind < BLOCK_CLASS_LIMIT)
        thread_cache_make_room(cache, block->entry.kind);
    if (!thread_cache_keep(cache, data))
        jemalloc_free(cache->tcache, data);
    thread_cache_leave(cache);
}

static void free_large(const struct block *block, void *data)
{
    size_t bytes = block_bytes(block, data);
    large_block_bytes -= bytes;
    if (block->entry.kind == BLOCK_EXTENT)
        numa_extent_give(block->entry.numa, data, bytes);
    else
        numa_span_give(block->segment, data, bytes);
}

dtl_status heap_free_checked(void *data)
{
    struct block block;
    dtl_status status = find_block(data, &block);
    if (status != DTL_OK)
        return status;
    if (block.entry.kind >= BLOCK_ALONE)
        block_entry_store(block.word, (struct block_entry){.kind = BLOCK_NONE});
    if (block.entry.kind >= BLOCK_EXTENT)
        free_large(&block, data);
    else
        free_to_arena(&block, data);
    return DTL_OK;
}

void heap_free(void *data)
{
    if (data && !thread_cache_push(data) && heap_free_checked(data) != DTL_OK)
        error_fatal("a block of DTL's own was freed by someone else: %s", error_cause());
}

dtl_status heap_realloc(size_t bytes, void **data)
{
    if (!*data)
        return heap_alloc(bytes, 0, data);
    struct block block;
    dtl_status status = find_block(*data, &block);
    if (status != DTL_OK)
        return status;
    size_t has = block_bytes(&block, *data);
    if (bytes <= has && bytes >= has / 2)
        return DTL_OK;
    void *moved;
    status = heap_alloc(bytes, 0, &moved);
    if (status != DTL_OK)
        return bytes <= has ? DTL_OK : status;
    memcpy(moved, *data, min_size(bytes, has));
    heap_free(*data);
    *data = moved;
    return DTL_OK;
}

void heap_settle(void *data, size_t bytes)
{
    struct span range = span_of_range(segment_of(data), data, bytes);
    collapse_pending_in(&range);
}

void heap_query(dtl_heap_info *info)
{
    thread_cache_close(); /* so that a program with one thread gets an exact figure */
    *info = (dtl_heap_info){
        .used_bytes = jemalloc_used_bytes() + large_block_bytes,
        .allowed_bytes = allocator_settings()->heap_bytes,
    };
    const struct segment *segment;
    for (unsigned index = 0; (segment = segment_at(index)); index++)
        if (segment->is_heap)
            info->registered_bytes += address_pool_offered_bytes(segment);
    if (allocator_settings()->fixed_heap)
        info->allowed_bytes = info->registered_bytes;
}

void heap_trim(void)
{
    thread_caches_reclaim();
    jemalloc_purge();
    numa_extents_trim();
}

void heap_stop(void)
{
    thread_caches_close();
    jemalloc_reset();
    numa_extents_forget();
    large_block_bytes = 0;
}
