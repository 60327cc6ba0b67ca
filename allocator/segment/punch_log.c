#include "allocator/segment/punch_log.h"

#include <pthread.h>
#include <sys/mman.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct punch_log *own_log;

/* The hooks see a munmap, and Linux refuses it for its unaligned address. */
void registration_caches_forget(void *data, size_t bytes)
{
    munmap((char *)data + 1, bytes - 1);
}

void punch_log_use(struct punch_log *log)
{
    own_log = log;
}

void punch_log_append(unsigned segment, size_t offset, size_t bytes)
{
    if (!own_log)
        return;
    pthread_mutex_lock(&lock);
    struct punch *punch = &own_log->ring[own_log->count % PUNCH_LOG_LENGTH];
    punch->segment = segment;
    punch->offset = offset;
    punch->bytes = bytes;
    own_log->count++;
    pthread_mutex_unlock(&lock);
}

void punch_log_replay(const struct punch_log *log, _Atomic uint64_t *seen, unsigned segments,
                      punch_visitor *visit, void *context)
{
    uint64_t end = log->count;
    uint64_t next = *seen;
    for (; next < end; next++) {
        const struct punch *punch = &log->ring[next % PUNCH_LOG_LENGTH];
        uint64_t segment = punch->segment;
        uint64_t offset = punch->offset;
        uint64_t bytes = punch->bytes;
        if (log->count - next >= PUNCH_LOG_LENGTH) /* the owner has come round to this slot */
            break;
        visit(context, (unsigned)segment, offset, bytes);
    }
    for (unsigned segment = 0; next < end && segment < segments; segment++)
        visit(context, segment, 0, SIZE_MAX);
    *seen = end;
}
