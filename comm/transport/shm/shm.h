/* The shm transport: loads, stores and processor atomics on mapped memory. Fast paths inline it. */
#ifndef COMM_TRANSPORT_SHM_SHM_H
#define COMM_TRANSPORT_SHM_SHM_H

#include "comm/transport/transport.h"
#include "util/counters.h"

#include <string.h>

extern const struct transport shm_transport;

/* counters_ready() holds. */
static inline void shm_count_when_ready(uint64_t operations, uint64_t bytes)
{
    count_when_ready(DTL_COUNT_SHM_OPERATIONS, operations);
    count_when_ready(DTL_COUNT_SHM_BYTES, bytes);
}

static inline void shm_count(uint64_t operations, uint64_t bytes)
{
    counter_add(DTL_COUNT_SHM_OPERATIONS, operations);
    counter_add(DTL_COUNT_SHM_BYTES, bytes);
}

/*
 * Words are copied inline, and not only for speed: memcpy may store a small block twice, and the
 * second store would undo what a rank that saw the first has done to a flag.
 */
static ALWAYS_INLINE void shm_copy(void *to, const void *from, size_t bytes)
{
    if (likely(bytes == sizeof(uint64_t)))
        memcpy(to, from, sizeof(uint64_t));
    else if (bytes == sizeof(uint32_t))
        memcpy(to, from, sizeof(uint32_t));
    else if (bytes == sizeof(uint16_t))
        memcpy(to, from, sizeof(uint16_t));
    else
        memcpy(to, from, bytes);
}

#endif
