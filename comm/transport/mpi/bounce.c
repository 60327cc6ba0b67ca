#include "comm/transport/mpi/bounce.h"

#include <pthread.h>
#include <string.h>

enum { RING_SIZE = 64 };

static pthread_mutex_t ring_lock = PTHREAD_MUTEX_INITIALIZER;
static struct bounce_buffer ring[RING_SIZE];
static unsigned next;

static bool finish(struct bounce_buffer *bounce)
{
    if (!bounce->busy)
        return true;
    struct requests requests = {.count = 1, .ranks = {bounce->rank}, .requests = {bounce->request}};
    bounce->busy = requests_finish(&requests) != DTL_OK;
    bounce->request = requests.requests[0];
    return !bounce->busy;
}

struct bounce_buffer *bounce_begin(int rank, const void *from, size_t bytes)
{
    if (pthread_mutex_trylock(&ring_lock) != 0)
        return NULL;
    struct bounce_buffer *bounce = &ring[next++ % RING_SIZE];
    if (!finish(bounce)) {
        bounce_end();
        return NULL;
    }
    memcpy(bounce->data, from, bytes);
    bounce->request = MPI_REQUEST_NULL;
    bounce->rank = rank;
    bounce->busy = true;
    return bounce;
}

void bounce_end(void)
{
    pthread_mutex_unlock(&ring_lock);
}

void bounce_finish(void)
{
    pthread_mutex_lock(&ring_lock);
    for (size_t i = 0; i < RING_SIZE; i++)
        finish(&ring[i]);
    pthread_mutex_unlock(&ring_lock);
}
