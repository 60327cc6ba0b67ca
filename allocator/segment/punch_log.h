/*
 * Keeps MPI's registration caches right. Such a cache maps addresses to the pages that it pinned,
 * and learns of changes only from this process's own calls, in MVAPICH2 2.3 only from munmap. So an
 * owner logs the ranges it punches, and a neighbour catches up before it takes a pointer to that
 * memory.
 */
#ifndef ALLOCATOR_SEGMENT_PUNCH_LOG_H
#define ALLOCATOR_SEGMENT_PUNCH_LOG_H

#include "util/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { PUNCH_LOG_LENGTH = 64 };

struct punch {
    _Atomic uint64_t segment, offset, bytes;
};

/* In memory that the node shares; only its owner writes it. Zeroed, it is empty. */
struct punch_log {
    _Alignas(CACHE_LINE) _Atomic uint64_t count;
    struct punch ring[PUNCH_LOG_LENGTH];
};

/* Tells this process's caches that the pages under a range have changed. Changes no mapping. */
void registration_caches_forget(void *data, size_t bytes);

/* From now on this process's punches go to `log`; nowhere if it is NULL. */
void punch_log_use(struct punch_log *log);

void punch_log_append(unsigned segment, size_t offset, size_t bytes);

/* Receives a range of the log's owner; `bytes` is SIZE_MAX for a whole segment. */
typedef void punch_visitor(void *context, unsigned segment, size_t offset, size_t bytes);

/*
 * Visits the punches after the first *seen, and advances that. If the ring has lost some, it visits
 * all of each segment below `segments`.
 */
void punch_log_replay(const struct punch_log *log, _Atomic uint64_t *seen, unsigned segments,
                      punch_visitor *visit, void *context);

#endif
