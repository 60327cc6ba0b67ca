/* A set of small numbers in use, which hands out the lowest free one. Not thread-safe. */
#ifndef COMM_TABLE_ID_POOL_H
#define COMM_TABLE_ID_POOL_H

#include "comm/base/gptr.h"

/* Half of the ids are even and half odd. */
enum { ID_POOL_SIZE = GPTR_ID_LIMIT / 2, ID_POOL_WORDS = ID_POOL_SIZE / 64 };

/* Zeroed, it is empty. */
struct id_pool {
    uint64_t used[ID_POOL_WORDS];
    uint64_t full[ID_POOL_WORDS / 64]; /* a bit for each word of `used`, to skip 4,096 at a time */
    uint32_t end;                      /* above every number in use */
};

/* Takes the lowest free number from `lowest` up. False if there is none. */
bool id_pool_take(struct id_pool *pool, uint32_t lowest, uint32_t *number);

void id_pool_return(struct id_pool *pool, uint32_t number);

/* Empties it, touching only the pages that were used. */
void id_pool_clear(struct id_pool *pool);

#endif
