/* Views, which spare each of many accesses to one region its look-up in the table. */
#ifndef COMM_VIEW_H
#define COMM_VIEW_H

#include "comm/locate.h"

/* Whether `bytes` at `at` lie in the `length` bytes from `start`. */
static inline bool range_holds(dtl_gptr start, size_t length, dtl_gptr at, size_t bytes)
{
    /* The id lies above the offset, so another region's pointer is far out of range. */
    uint64_t offset = at.opaque[0] - start.opaque[0];
    return likely(at.opaque[1] == start.opaque[1]) && likely(offset < length) &&
           likely(bytes <= length - offset);
}

static inline bool view_holds(const struct view *view, dtl_gptr at, size_t bytes)
{
    return range_holds(view->start, view->target.bytes, at, bytes);
}

static inline size_t view_offset(const struct view *view, dtl_gptr at)
{
    return at.opaque[0] - view->start.opaque[0];
}

/*
 * Checks `bytes` at `at`, and that this thread can reach them, and moves the view there. It then
 * holds them unless they are none or straddle two parts.
 */
MUST_CHECK static inline dtl_status view_seek(struct view *view, dtl_gptr at, size_t bytes,
                                              enum purpose purpose)
{
    if (likely(view_holds(view, at, bytes)))
        return DTL_OK;
    dtl_status status = locate_view(at, bytes, purpose, view);
    if (status != DTL_OK || view->target.mapped)
        return status;
    if (bytes == 0) {
        *view = (struct view){0}; /* or it would let the next access pass the check below */
        return DTL_OK;
    }
    return gate_check(purpose == FOR_DATA ? "a transfer with this rank"
                                          : "an atomic on this region");
}

/* A view of a mapped region, small enough for registers. Zeroed, it holds nothing. */
struct mapped_view {
    dtl_gptr start;
    size_t bytes;
    char *data;
};

/* As locate_mapped. */
static ALWAYS_INLINE char *mapped_view_seek(struct mapped_view *view, dtl_gptr at, size_t bytes,
                                            unsigned flags)
{
    if (likely(range_holds(view->start, view->bytes, at, bytes)))
        return view->data + (at.opaque[0] - view->start.opaque[0]);
    size_t region_bytes;
    char *mapped = locate_mapped_in(at, bytes, flags, &region_bytes);
    if (likely(mapped))
        *view = (struct mapped_view){gptr_region(at), region_bytes, mapped - gptr_offset(at)};
    return mapped;
}

#endif
