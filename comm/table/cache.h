/*
 * A node's cache of the entries of other nodes: a cache of fixed size in shared memory. Any rank
 * of the node installs, under a slot's sequence counter; readers take no lock and never wait.
 */
#ifndef COMM_TABLE_CACHE_H
#define COMM_TABLE_CACHE_H

#include "comm/table/entry.h"

struct cache_slot {
    _Alignas(CACHE_LINE) _Atomic uint64_t sequence; /* odd while written; 0 if never */
    _Atomic uint64_t key;
    _Atomic uint64_t stamp;
    struct shared_entry entry;
};

/* Zeroed slots are an empty cache. */
struct table_cache {
    struct cache_slot *slots;
    size_t slot_count;
};

/* May do nothing, and may push another entry out: the cost is a miss. `stamp` is the caller's. */
void cache_install(const struct table_cache *cache, int rank, uint32_t id,
                   const struct entry *entry, uint64_t stamp);

bool cache_find(const struct table_cache *cache, int rank, uint32_t id, uint32_t generation,
                struct entry *entry, uint64_t *stamp);

#endif
