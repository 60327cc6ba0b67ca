#include "test/late_puts/late_puts.h"

#include "test/support/check.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { EVERY_RANK = -1 };

struct held_put {
    struct held_put *older;
    MPI_Win window;
    MPI_Aint displacement;
    int rank;
    int bytes;
    char data[];
};

/* Held during a delivery, so that no other thread's flush returns before it is over. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct held_put *newest;
static atomic_long held;

long late_puts_held(void)
{
    return held;
}

static void hold(const void *from, int bytes, int rank, MPI_Aint displacement, MPI_Win window)
{
    struct held_put *put = malloc(sizeof *put + (size_t)bytes);
    CHECK(put);
    pthread_mutex_lock(&lock);
    *put = (struct held_put){newest, window, displacement, rank, bytes};
    memcpy(put->data, from, (size_t)bytes);
    newest = put;
    pthread_mutex_unlock(&lock);
    held++;
}

static void deliver(int rank, MPI_Win window)
{
    pthread_mutex_lock(&lock);
    for (struct held_put **link = &newest; *link;) {
        struct held_put *put = *link;
        if (put->window != window || (rank != EVERY_RANK && put->rank != rank)) {
            link = &put->older;
            continue;
        }
        CHECK_EQUAL(PMPI_Put(put->data, put->bytes, MPI_BYTE, put->rank, put->displacement,
                             put->bytes, MPI_BYTE, window),
                    MPI_SUCCESS);
        CHECK_EQUAL(PMPI_Win_flush(put->rank, window), MPI_SUCCESS);
        *link = put->older;
        free(put);
    }
    pthread_mutex_unlock(&lock);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own. */
EXPORTED int MPI_Put(const void *from, int count, MPI_Datatype type, int rank,
                     MPI_Aint displacement, int target_count, MPI_Datatype target_type,
                     MPI_Win window)
{
    if (type != MPI_BYTE || target_type != MPI_BYTE)
        return PMPI_Put(from, count, type, rank, displacement, target_count, target_type, window);
    hold(from, count, rank, displacement, window);
    return MPI_SUCCESS;
}

/* The request says only that `from` may be reused, so one that is already complete will do. */
EXPORTED int MPI_Rput(const void *from, int count, MPI_Datatype type, int rank,
                      MPI_Aint displacement, int target_count, MPI_Datatype target_type,
                      MPI_Win window, MPI_Request *request)
{
    if (type != MPI_BYTE || target_type != MPI_BYTE)
        return PMPI_Rput(from, count, type, rank, displacement, target_count, target_type, window,
                         request);
    hold(from, count, rank, displacement, window);
    return PMPI_Isend(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_SELF, request);
}

EXPORTED int MPI_Win_flush(int rank, MPI_Win window)
{
    deliver(rank, window);
    return PMPI_Win_flush(rank, window);
}

EXPORTED int MPI_Win_flush_all(MPI_Win window)
{
    deliver(EVERY_RANK, window);
    return PMPI_Win_flush_all(window);
}

EXPORTED int MPI_Win_unlock_all(MPI_Win window)
{
    deliver(EVERY_RANK, window);
    return PMPI_Win_unlock_all(window);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
