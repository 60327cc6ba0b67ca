#include "comm/transport/mpi/bounce.h"

#include "util/assert.h"

#include <pthread.h>
#include <string.h>

enum { RING_SIZE = 64 };

static pthread_mutex_t ring_lock = PTHREAD_MUTEX_INITIALIZER;
static struct bounce_buffer ring[RING_SIZE];
static unsigned next;

static bool finish(struct bounce_buffer *bounce)
{
    ASSERT_LOCKED(&ring_lock);
    bounce->busy = bounce->busy && request_finish(&bounce->request) != DTL_OK;
    return !bounce->busy;
}

struct bounce_buffer *bounce_begin(const void *from, size_t bytes)
{
    if (pthread_mutex_trylock(&ring_lock) != 0)
        return NULL;
    struct bounce_buffer *bounce = &ring[next++ % RING_SIZE];
    if (!finish(bounce)) {
        bounce_end();
        return NULL;
    }
    ASSERT(bytes <= BOUNCE_BYTES);
    memcpy(bounce->data, from, bytes);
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
