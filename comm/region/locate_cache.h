/* A region that was located last, which spares each of many accesses its look-up in the table. */
#ifndef COMM_REGION_LOCATE_CACHE_H
#define COMM_REGION_LOCATE_CACHE_H

#include "comm/region/locate.h"

/* Whether `bytes` at `at` lie in the `length` bytes from `start`. */
static inline bool range_holds(dtl_gptr start, size_t length, dtl_gptr at, size_t bytes)
{
    /* The id lies above the offset, so another region's pointer is far out of range. */
    uint64_t offset = at.opaque[0] - start.opaque[0];
    return likely(at.opaque[1] == start.opaque[1]) && likely(offset < length) &&
           likely(bytes <= length - offset);
}

static inline bool locate_cache_holds(const struct locate_cache *cache, dtl_gptr at, size_t bytes)
{
    return range_holds(cache->start, cache->target.bytes, at, bytes);
}

static inline size_t locate_cache_offset(const struct locate_cache *cache, dtl_gptr at)
{
    return at.opaque[0] - cache->start.opaque[0];
}

/*
 * Checks `bytes` at `at`, and that this thread can reach them, and moves the cache there. It then
 * holds them unless they are none or straddle two parts.
 */
MUST_CHECK static inline dtl_status locate_cache_seek(struct locate_cache *cache, dtl_gptr at,
                                                      size_t bytes, enum purpose purpose)
{
    if (likely(locate_cache_holds(cache, at, bytes)))
        return DTL_OK;
    dtl_status status = locate_cache_fill(at, bytes, purpose, cache);
    if (status != DTL_OK || cache->target.mapped)
        return status;
    if (bytes == 0) {
        *cache =
            (struct locate_cache){0}; /* or it would let the next access pass the check below */
        return DTL_OK;
    }
    return target_admit(&cache->target, purpose == FOR_DATA ? "a transfer with this rank"
                                                            : "an atomic on this region");
}

/* The same for a mapped region, small enough for registers. Zeroed, it holds nothing. */
struct mapped_cache {
    dtl_gptr start;
    size_t bytes;
    char *data;
};

/* As locate_mapped. */
static ALWAYS_INLINE char *mapped_cache_seek(struct mapped_cache *cache, dtl_gptr at, size_t bytes,
                                             unsigned flags)
{
    if (likely(range_holds(cache->start, cache->bytes, at, bytes)))
        return cache->data + (at.opaque[0] - cache->start.opaque[0]);
    size_t region_bytes;
    char *mapped = locate_mapped_in(at, bytes, flags, &region_bytes);
    if (likely(mapped))
        *cache = (struct mapped_cache){gptr_region(at), region_bytes, mapped - gptr_offset(at)};
    return mapped;
}

#endif
