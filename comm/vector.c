#include "comm/bulk.h"
#include "comm/view.h"

/* Whether every piece is valid, and a plain copy. */
static ALWAYS_INLINE bool are_mapped(const dtl_piece *pieces, size_t count)
{
    struct mapped_view view = {0};
    for (const dtl_piece *piece = pieces; piece < pieces + count; piece++)
        if (unlikely(!mapped_view_seek(&view, piece->remote, piece->bytes, 0) || !piece->local))
            return false;
    return true;
}

/* Takes the piece at *next, with those after it that continue it on both sides. */
static ALWAYS_INLINE dtl_piece take_merged(const dtl_piece **next, const dtl_piece *end)
{
    dtl_piece merged = *(*next)++;
    while (*next < end &&
           unlikely(gptr_equal((*next)->remote, gptr_advance(merged.remote, merged.bytes))) &&
           (uintptr_t)(*next)->local == (uintptr_t)merged.local + merged.bytes)
        merged.bytes += (*next)++->bytes;
    return merged;
}

static ALWAYS_INLINE dtl_status copy_pieces(enum direction direction, const dtl_piece *pieces,
                                            size_t count)
{
    struct mapped_view view = {0};
    uint64_t copies = 0;
    uint64_t bytes = 0;
    for (const dtl_piece *next = pieces, *end = pieces + count; next < end; copies++) {
        dtl_piece piece = take_merged(&next, end);
        char *mapped = mapped_view_seek(&view, piece.remote, piece.bytes, 0);
        if (unlikely(!mapped))
            return fail(DTL_ERR_STALE, "a region was freed during the transfer; order the two");
        copy_piece(direction, mapped, piece.local, piece.bytes);
        bytes += piece.bytes;
    }
    shm_count(copies, bytes);
    return DTL_OK;
}

/* Adds their sizes to *bytes, which stops at SIZE_MAX. */
static dtl_status check_pieces(const dtl_piece *pieces, size_t count, size_t *bytes)
{
    struct view view = {0};
    for (size_t i = 0; i < count; i++) {
        dtl_status status = view_seek(&view, pieces[i].remote, pieces[i].bytes, FOR_DATA);
        if (status == DTL_OK && !pieces[i].local && pieces[i].bytes > 0)
            status = fail_null("local");
        if (status != DTL_OK)
            return fail(status, "piece %zu: %s", i, error_cause());
        *bytes += min_size(pieces[i].bytes, SIZE_MAX - *bytes);
    }
    return DTL_OK;
}

SLOW_PATH static dtl_status move_pieces(enum direction direction, const dtl_piece *pieces,
                                        size_t count)
{
    size_t bytes = 0;
    dtl_status status = world_check_running();
    if (status == DTL_OK)
        status = pieces || count == 0 ? check_pieces(pieces, count, &bytes) : fail_null("pieces");
    if (status != DTL_OK || bytes == 0)
        return status;

    struct bulk *bulk;
    status = bulk_start(direction, count, bytes, &bulk);
    if (status != DTL_OK)
        return status;
    for (const dtl_piece *next = pieces, *end = pieces + count; next < end && status == DTL_OK;) {
        dtl_piece piece = take_merged(&next, end);
        if (piece.bytes > 0)
            status = bulk_add(bulk, piece);
    }
    return bulk_finish(bulk, status);
}

static ALWAYS_INLINE dtl_status transfer_vector(enum direction direction, const dtl_piece *pieces,
                                                size_t count)
{
    if (likely(pieces && count > 0 && are_mapped(pieces, count)))
        return copy_pieces(direction, pieces, count);
    return move_pieces(direction, pieces, count);
}

dtl_status dtl_putv(const dtl_piece *pieces, size_t count)
{
    return report(__func__, transfer_vector(DIRECTION_PUT, pieces, count));
}

dtl_status dtl_getv(const dtl_piece *pieces, size_t count)
{
    return report(__func__, transfer_vector(DIRECTION_GET, pieces, count));
}
