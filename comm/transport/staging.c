#include "comm/transport/staging.h"

#include <pthread.h>
#include <string.h>

enum { RING_SIZE = 64 };

static pthread_mutex_t ring_lock = PTHREAD_MUTEX_INITIALIZER;
static struct staged ring[RING_SIZE];
static unsigned next;

static bool finish(struct staged *staged)
{
    if (!staged->busy)
        return true;
    struct inflight inflight = {.count = 1, .ranks = {staged->rank}, .requests = {staged->request}};
    staged->busy = inflight_finish(&inflight) != DTL_OK;
    staged->request = inflight.requests[0];
    return !staged->busy;
}

struct staged *staging_begin(int rank, const void *from, size_t bytes)
{
    if (pthread_mutex_trylock(&ring_lock) != 0)
        return NULL;
    struct staged *staged = &ring[next++ % RING_SIZE];
    if (!finish(staged)) {
        staging_end();
        return NULL;
    }
    memcpy(staged->data, from, bytes);
    staged->request = MPI_REQUEST_NULL;
    staged->rank = rank;
    staged->busy = true;
    return staged;
}

void staging_end(void)
{
    pthread_mutex_unlock(&ring_lock);
}

void staging_finish(void)
{
    pthread_mutex_lock(&ring_lock);
    for (size_t i = 0; i < RING_SIZE; i++)
        finish(&ring[i]);
    pthread_mutex_unlock(&ring_lock);
}
