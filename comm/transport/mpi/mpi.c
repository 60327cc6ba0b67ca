#include "comm/transport/mpi/mpi.h"

#include "comm/progress/progress.h"
#include "comm/transport/mpi/bounce.h"
#include "comm/transport/mpi/flush.h"
#include "util/counters.h"

/* Counts are ints before MPI 4. */
#define LARGEST_CALL_BYTES GIB

void mpi_announce(const struct target *target, uint64_t operations, uint64_t bytes)
{
    counter_add(DTL_COUNT_MPI_OPERATIONS, operations);
    counter_add(DTL_COUNT_MPI_BYTES, bytes);
    progress_wake(target->rank);
}

/* With no `request`, a flush completes it. */
static dtl_status issue_put(const struct target *to, size_t offset, const char *from, int count,
                            MPI_Request *request)
{
    MPI_Aint displacement = (MPI_Aint)(to->displacement + offset);
    dtl_status status;
    if (request)
        ISSUE_MPI(status, MPI_Rput, from + offset, count, MPI_BYTE, to->window_rank, displacement,
                  count, MPI_BYTE, to->window->handle, request);
    else
        ISSUE_MPI(status, MPI_Put, from + offset, count, MPI_BYTE, to->window_rank, displacement,
                  count, MPI_BYTE, to->window->handle);
    return status;
}

static dtl_status issue_get(char *to, const struct target *from, size_t offset, int count,
                            MPI_Request *request)
{
    MPI_Aint displacement = (MPI_Aint)(from->displacement + offset);
    dtl_status status;
    if (request)
        ISSUE_MPI(status, MPI_Rget, to + offset, count, MPI_BYTE, from->window_rank, displacement,
                  count, MPI_BYTE, from->window->handle, request);
    else
        ISSUE_MPI(status, MPI_Get, to + offset, count, MPI_BYTE, from->window_rank, displacement,
                  count, MPI_BYTE, from->window->handle);
    return status;
}

/* One of `from` and `to` is the local buffer, and the other NULL. */
static dtl_status issue(const struct target *target, const void *from, void *to,
                        struct requests *requests)
{
    dtl_status status = DTL_OK;
    for (size_t offset = 0; offset < target->bytes && status == DTL_OK;
         offset += LARGEST_CALL_BYTES) {
        int count = (int)min_size(target->bytes - offset, LARGEST_CALL_BYTES);
        MPI_Request *request = NULL;
        if (requests)
            status = requests_add(requests, target->rank, &request);
        if (status == DTL_OK)
            status = from ? issue_put(target, offset, from, count, request)
                          : issue_get(to, target, offset, count, request);
    }
    return status;
}

static dtl_status mpi_put(const struct target *to, const void *from, struct requests *requests)
{
    dtl_status status = mpi_call_check("a put to another node");
    if (status != DTL_OK)
        return status;
    mpi_announce(to, 1, to->bytes);
    /* Only for a put that would wait anyway, since the ring may make it wait. */
    bool is_bounced = requests && !requests->outlives_call && to->bytes <= BOUNCE_BYTES;
    struct bounce_buffer *bounce = is_bounced ? bounce_begin(to->rank, from, to->bytes) : NULL;
    if (bounce) {
        status = issue_put(to, 0, bounce->data, (int)to->bytes, &bounce->request);
        bounce_end();
    } else {
        status = issue(to, from, NULL, requests);
    }
    flush_note(to->window, to->rank);
    return status;
}

static dtl_status mpi_get(void *to, const struct target *from, struct requests *requests)
{
    dtl_status status = mpi_call_check("a get from another node");
    if (status != DTL_OK)
        return status;
    mpi_announce(from, 1, from->bytes);
    status = issue(from, NULL, to, requests);
    if (!requests || requests->outlives_call)
        flush_note(from->window, from->rank);
    return status;
}

const struct transport mpi_transport = {
    .put = mpi_put,
    .get = mpi_get,
    .atomic = mpi_atomic,
    .compare_swap = mpi_compare_swap,
    .move = mpi_move,
    .update = mpi_update,
};
