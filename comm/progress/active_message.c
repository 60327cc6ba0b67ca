#include "comm/progress/active_message.h"

#include "comm/progress/progress.h"
#include "util/assert.h"
#include "util/backoff.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#define WAKE_INTERVAL_SECONDS 1e-3

enum { SIGNAL_KINDS = AM_ABANDON + 1, FRAMES_PER_POLL = 16 };

/* Signals are synchronous sends, so their completion tells am_drain that they were received. */
struct signals {
    MPI_Request requests[SIGNAL_KINDS];
    _Atomic double last_wake;
};

static MPI_Comm comm = MPI_COMM_NULL;
static am_handler *handlers[AM_KIND_COUNT];

static pthread_mutex_t send_lock = PTHREAD_MUTEX_INITIALIZER;
static struct signals *signals; /* by rank */

static pthread_mutex_t receive_lock = PTHREAD_MUTEX_INITIALIZER;
static MPI_Request receive = MPI_REQUEST_NULL;
static int receive_sender;
static _Alignas(CACHE_LINE) unsigned char received[AM_MAX_BYTES];

dtl_status am_start(void)
{
    comm = world_duplicate();
    signals = malloc((size_t)world_size() * sizeof *signals);
    if (!signals)
        return fail_malloc("the list of ranks");
    for (int rank = 0; rank < world_size(); rank++)
        signals[rank] = (struct signals){{MPI_REQUEST_NULL, MPI_REQUEST_NULL}, 0};
    return DTL_OK;
}

void am_stop(void)
{
    if (receive != MPI_REQUEST_NULL)
        (void)CALL_MPI(MPI_Wait, &receive, MPI_STATUS_IGNORE);
    receive = MPI_REQUEST_NULL;
    if (comm != MPI_COMM_NULL)
        (void)CALL_MPI(MPI_Comm_free, &comm);
    free(signals);
    signals = NULL;
}

void am_register(enum am_kind kind, am_handler *handler)
{
    handlers[kind] = handler;
}

MPI_Comm am_comm(void)
{
    return comm;
}

void am_signal(int rank, enum am_kind kind)
{
    static const unsigned char bodies[SIGNAL_KINDS] = {AM_WAKE, AM_ABANDON};
    if (!signals)
        return;
    pthread_mutex_lock(&send_lock);
    MPI_Request *request = &signals[rank].requests[kind];
    int free_to_send = 0;
    /* A signal only speeds things up or ends a wait sooner, so a lost one is no error. */
    if (CALL_MPI(MPI_Test, request, &free_to_send, MPI_STATUS_IGNORE) == DTL_OK && free_to_send)
        (void)CALL_MPI(MPI_Issend, &bodies[kind], 1, MPI_BYTE, rank, AM_TAG, comm, request);
    pthread_mutex_unlock(&send_lock);
}

void am_wake(int rank)
{
    /* Before that no thread is there to wake, and a failed start would not drain the signal. */
    if (!progress_has_started() || rank == world_rank())
        return;
    double now = clock_seconds();
    _Atomic double *last = &signals[rank].last_wake;
    if (now - atomic_load_explicit(last, memory_order_relaxed) < WAKE_INTERVAL_SECONDS)
        return;
    atomic_store_explicit(last, now, memory_order_relaxed);
    am_signal(rank, AM_WAKE);
}

static void dispatch(int sender)
{
    ASSERT_LOCKED(&receive_lock);
    ASSERT(received[0] == AM_WAKE || (received[0] < AM_KIND_COUNT && handlers[received[0]]));
    progress_note_demand();
    if (received[0] != AM_WAKE)
        handlers[received[0]](sender, received);
}

/*
 * By a probe, since on MPICH 5.0 with UCX a receive from any source never completes if it is posted
 * after its message arrived. Not by a matched one, which libfabric 2.6 over TCP can lose.
 */
static bool receive_one(void)
{
    int arrived = 0;
    if (receive == MPI_REQUEST_NULL) {
        MPI_Status envelope;
        if (CALL_MPI(MPI_Iprobe, MPI_ANY_SOURCE, AM_TAG, comm, &arrived, &envelope) != DTL_OK ||
            !arrived)
            return false;
        receive_sender = envelope.MPI_SOURCE;
        if (CALL_MPI(MPI_Irecv, received, sizeof received, MPI_BYTE, receive_sender, AM_TAG, comm,
                     &receive) != DTL_OK)
            return false;
    }
    if (CALL_MPI(MPI_Test, &receive, &arrived, MPI_STATUS_IGNORE) != DTL_OK)
        error_fatal("a message from another rank was lost, so the job ends: %s", error_cause());
    if (arrived)
        dispatch(receive_sender);
    return arrived;
}

static void handle_frames(int most)
{
    if (comm == MPI_COMM_NULL || pthread_mutex_trylock(&receive_lock) != 0)
        return;
    for (int count = 0; count < most && receive_one(); count++)
        continue;
    pthread_mutex_unlock(&receive_lock);
}

void am_poll(void)
{
    handle_frames(FRAMES_PER_POLL);
}

void am_listen(void)
{
    progress_note_polling();
    handle_frames(1);
}

dtl_status am_drain(void)
{
    struct waiter waiter = wait_by_default("the other ranks to reach dtl_finalize");
    dtl_status status = DTL_OK;
    for (int rank = 0; rank < world_size(); rank++)
        for (int kind = 0; kind < SIGNAL_KINDS && status == DTL_OK; kind++)
            status = wait_request(&signals[rank].requests[kind], &waiter);

    /* A rank that gave up leaves its first barrier posted, and a late one must not be fooled. */
    for (int round = 0; round < 2 && status == DTL_OK; round++) {
        MPI_Request barrier = MPI_REQUEST_NULL;
        REQUIRE_MPI(MPI_Ibarrier, comm, &barrier);
        status = wait_request(&barrier, &waiter);
        waiter = wait_by_default(waiter.what);
    }
    return status;
}
