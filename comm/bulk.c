#include "comm/bulk.h"

#include "comm/flush.h"
#include "comm/sort.h"
#include "comm/transfer.h"
#include "comm/view.h"

#include <stdlib.h>

/* A round ends in a flush, which cannot wake a target's progress thread, so it is kept short. */
enum { ROUND_PIECES = 4096 };
#define ROUND_BYTES (2 * MIB)

/* Larger pieces go alone. Over TCP, grouping gained at 32 KiB and nothing at 128 KiB. */
#define LARGE_PIECE_BYTES (60 * KIB)

_Static_assert(sizeof(dtl_piece) == SORTED_RECORD_BYTES, "sort_by_gptr takes one size");

/* A piece that a get leaves in the scratch space. */
struct delivery {
    void *to;
    const void *from;
    size_t bytes;
};

struct bulk {
    enum direction direction;
    struct inflight inflight;
    struct flush_set to_flush;

    size_t capacity; /* of each of the four lists */
    dtl_piece *queue;
    dtl_piece *spare; /* for sorting */
    size_t queued;
    size_t queued_bytes;
    struct extent *extents;
    struct delivery *deliveries;
    size_t delivery_count;

    char *scratch; /* where scattered local pieces lie end to end */
    size_t scratch_bytes;
    size_t scratch_used;
};

dtl_status bulk_start(enum direction direction, size_t count, size_t bytes, struct bulk **bulk)
{
    size_t capacity = min_size(count, ROUND_PIECES);
    size_t scratch_bytes = min_size(bytes, ROUND_BYTES);
    size_t piece_bytes = 2 * sizeof(dtl_piece) + sizeof(struct extent) + sizeof(struct delivery);
    struct bulk *made = malloc(sizeof *made + capacity * piece_bytes + scratch_bytes);
    if (!made)
        return fail_malloc("the pieces of a transfer");
    *made =
        (struct bulk){.direction = direction, .capacity = capacity, .scratch_bytes = scratch_bytes};
    made->queue = (dtl_piece *)(made + 1);
    made->spare = made->queue + capacity;
    made->extents = (struct extent *)(made->spare + capacity);
    made->deliveries = (struct delivery *)(made->extents + capacity);
    made->scratch = (char *)(made->deliveries + capacity);
    *bulk = made;
    return DTL_OK;
}

static dtl_status start_alone(struct bulk *bulk, const dtl_piece *piece)
{
    return bulk->direction == DIRECTION_PUT
               ? transfer_start_put(piece->remote, piece->local, piece->bytes, &bulk->inflight)
               : transfer_start_get(piece->local, piece->remote, piece->bytes, &bulk->inflight);
}

static bool follows_locally(const dtl_piece *piece, const dtl_piece *next)
{
    return (char *)piece->local + piece->bytes == next->local;
}

/* Where the local bytes of the pieces lie end to end: in place if they do, else in the scratch. */
static char *line_up(struct bulk *bulk, const dtl_piece *pieces, size_t count)
{
    size_t in_line = 1;
    while (in_line < count && follows_locally(&pieces[in_line - 1], &pieces[in_line]))
        in_line++;
    if (in_line == count)
        return pieces[0].local;

    char *line = bulk->scratch + bulk->scratch_used;
    for (const dtl_piece *piece = pieces; piece < pieces + count; piece++) {
        char *place = bulk->scratch + bulk->scratch_used;
        if (bulk->direction == DIRECTION_PUT)
            copy_block(place, piece->local, piece->bytes);
        else
            bulk->deliveries[bulk->delivery_count++] =
                (struct delivery){piece->local, place, piece->bytes};
        bulk->scratch_used += piece->bytes;
    }
    return line;
}

/* The pieces rise inside the view and do not overlap. */
static dtl_status start_together(struct bulk *bulk, const struct view *view,
                                 const dtl_piece *pieces, size_t count)
{
    size_t extent_count = 0;
    for (const dtl_piece *piece = pieces; piece < pieces + count; piece++)
        extent_append(bulk->extents, &extent_count, view_offset(view, piece->remote), piece->bytes);
    struct extents extents = {bulk->extents, extent_count};
    char *local = line_up(bulk, pieces, count);
    flush_set_add(&bulk->to_flush, view->target.rank);
    return bulk->direction == DIRECTION_PUT
               ? view->target.transport->move(&view->target, extents, local, NULL)
               : view->target.transport->move(&view->target, extents, NULL, local);
}

/* How many of the sorted pieces can go with the first, which the view was moved to. */
static size_t count_companions(const struct view *view, const dtl_piece *pieces, size_t count)
{
    if (!view->target.transport->move)
        return 1;
    size_t taken = 0;
    for (size_t end = 0; taken < count; taken++) {
        const dtl_piece *piece = &pieces[taken];
        if (!view_holds(view, piece->remote, piece->bytes) ||
            view_offset(view, piece->remote) < end)
            break;
        end = view_offset(view, piece->remote) + piece->bytes;
    }
    return max_size(taken, 1);
}

static dtl_status start_queue(struct bulk *bulk)
{
    struct view view = {0};
    dtl_status status = DTL_OK;
    for (size_t done = 0; done < bulk->queued && status == DTL_OK;) {
        const dtl_piece *first = &bulk->queue[done];
        status = locate_view(first->remote, first->bytes, FOR_DATA, &view);
        if (status != DTL_OK)
            break;
        size_t count = count_companions(&view, first, bulk->queued - done);
        status = count > 1 ? start_together(bulk, &view, first, count) : start_alone(bulk, first);
        done += count;
    }
    return status;
}

static dtl_status run_round(struct bulk *bulk)
{
    sort_by_gptr(bulk->queue, bulk->spare, bulk->queued);
    dtl_status status = start_queue(bulk);
    status = first_error(status, flush_set_complete(&bulk->to_flush));
    for (size_t i = 0; i < bulk->delivery_count && status == DTL_OK; i++)
        copy_block(bulk->deliveries[i].to, bulk->deliveries[i].from, bulk->deliveries[i].bytes);
    bulk->queued = bulk->queued_bytes = bulk->delivery_count = bulk->scratch_used = 0;
    return status;
}

dtl_status bulk_add(struct bulk *bulk, dtl_piece piece)
{
    if (piece.bytes >= LARGE_PIECE_BYTES || piece.bytes > bulk->scratch_bytes ||
        locate_mapped(piece.remote, piece.bytes, 0))
        return start_alone(bulk, &piece);
    bool is_full =
        bulk->queued == bulk->capacity || bulk->queued_bytes + piece.bytes > bulk->scratch_bytes;
    dtl_status status = is_full ? run_round(bulk) : DTL_OK;
    bulk->queue[bulk->queued++] = piece;
    bulk->queued_bytes += piece.bytes;
    return status;
}

dtl_status bulk_finish(struct bulk *bulk, dtl_status status)
{
    if (status == DTL_OK)
        status = run_round(bulk);
    status = first_error(status, inflight_finish(&bulk->inflight));
    free(bulk);
    return status;
}
