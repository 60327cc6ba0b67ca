#include "comm/message/rendezvous.h"

#include "comm/job/world.h"
#include "comm/message/outbox.h"
#include "comm/progress/active_message.h"
#include "comm/progress/progress.h"
#include "util/backoff.h"

#include <dtl/message.h>

#include <limits.h>
#include <stdlib.h>

/* A sender that is inside DTL or MPI has usually answered by then, and needs no waking. */
#define WAKE_AFTER_SECONDS 1e-3

static MPI_Comm comm = MPI_COMM_NULL;
static MPI_Datatype grain = MPI_DATATYPE_NULL;

static void *scrap; /* where a payload that nobody received is going */
static MPI_Request scrap_request = MPI_REQUEST_NULL;

struct extent {
    int count;
    MPI_Datatype type;
};

/* A count is an int, so a payload past that travels as whole grains, with its padding. */
static struct extent extent_of(size_t bytes)
{
    _Static_assert(POOL_COARSE_ABOVE <= INT_MAX, "such a payload's buffer has the padding");
    if (bytes <= INT_MAX)
        return (struct extent){(int)bytes, MPI_BYTE};
    return (struct extent){(int)(round_up(bytes, POOL_COARSE_GRAIN) / POOL_COARSE_GRAIN), grain};
}

dtl_status rendezvous_start(void)
{
    comm = world_duplicate();
    dtl_status status = CALL_MPI(MPI_Type_contiguous, (int)POOL_COARSE_GRAIN, MPI_BYTE, &grain);
    return status == DTL_OK ? CALL_MPI(MPI_Type_commit, &grain) : status;
}

dtl_status rendezvous_offer(int rank, int tag, struct buffer *buffer, size_t bytes)
{
    struct extent extent = extent_of(bytes);
    MPI_Request request = MPI_REQUEST_NULL;
    /* Synchronous, so that the tag is not used again before the receiver has matched it. */
    dtl_status status = CALL_MPI(MPI_Issend, buffer_data(buffer), extent.count, extent.type, rank,
                                 tag, comm, &request);
    if (status == DTL_OK)
        outbox_add(request, (struct parcel){.buffer = buffer, .tag = tag});
    return status;
}

static dtl_status start_receive(const struct arrival *arrival, void *to, MPI_Request *request)
{
    struct extent extent = extent_of(arrival->bytes);
    return CALL_MPI(MPI_Irecv, to, extent.count, extent.type, arrival->sender, arrival->payload_tag,
                    comm, request);
}

static dtl_status start_pull(struct unexpected_message *unexpected)
{
    struct buffer *buffer;
    dtl_status status = pool_take(unexpected->arrival.bytes, &buffer);
    if (status != DTL_OK)
        return status;
    status = start_receive(&unexpected->arrival, buffer_data(buffer), &unexpected->pull.request);
    if (status != DTL_OK) {
        pool_release(buffer);
        return status;
    }
    pool_note_pull(true);
    unexpected->pull.buffer = buffer;
    unexpected->pull.start = clock_seconds();
    return DTL_OK;
}

static bool has_finished(MPI_Request *request)
{
    int finished = 0;
    if (CALL_MPI(MPI_Test, request, &finished, MPI_STATUS_IGNORE) != DTL_OK)
        error_fatal("a message was lost on its way here: %s", error_cause());
    return finished;
}

dtl_status rendezvous_pull(struct unexpected_message *unexpected, bool *arrived)
{
    dtl_status status = unexpected->pull.buffer ? DTL_OK : start_pull(unexpected);
    if (status != DTL_OK)
        return status;
    *arrived = has_finished(&unexpected->pull.request);
    if (*arrived) {
        pool_note_pull(false);
    } else if (clock_seconds() - unexpected->pull.start > WAKE_AFTER_SECONDS) {
        progress_note_demand();
        am_wake(unexpected->arrival.sender);
    }
    return DTL_OK;
}

/* The scrap is not from the heap, which may be full or limited to less. */
static void start_discard(const struct unexpected_message *unexpected)
{
    if (unexpected->pull.buffer) {
        scrap_request = unexpected->pull.request;
        return;
    }
    scrap = malloc(unexpected->arrival.bytes + POOL_COARSE_GRAIN);
    mpi_call_require(scrap ? start_receive(&unexpected->arrival, scrap, &scrap_request)
                           : fail_malloc("a message that was never received"));
}

void rendezvous_discard(void)
{
    while (has_finished(&scrap_request)) {
        free(scrap);
        scrap = NULL;
        struct unexpected_message *unexpected = unexpected_find(DTL_ANY_RANK, DTL_ANY_TAG);
        if (!unexpected)
            return;
        if (unexpected->arrival.protocol == PROTOCOL_RENDEZVOUS)
            start_discard(unexpected);
        unexpected_remove(unexpected);
    }
    progress_note_demand();
}

void rendezvous_stop(void)
{
    if (comm == MPI_COMM_NULL)
        return;
    /* Every rank's offers have been matched, so nothing here waits for a peer's program. */
    while (scrap_request != MPI_REQUEST_NULL || unexpected_find(DTL_ANY_RANK, DTL_ANY_TAG))
        rendezvous_discard();
    if (grain != MPI_DATATYPE_NULL)
        (void)CALL_MPI(MPI_Type_free, &grain);
    (void)CALL_MPI(MPI_Comm_free, &comm);
}
