/* A hash table from words to words: linear probing, at most half full. Not thread-safe. */
#ifndef COMM_MESSAGE_MAP_H
#define COMM_MESSAGE_MAP_H

#include "util/error.h"
#include "util/hash.h"

struct map_entry {
    uint64_t key; /* 0 in an unused entry */
    uint64_t value;
};

/* Zeroed, it is empty. */
struct map {
    struct map_entry *entries;
    size_t capacity; /* 0 or a power of two */
    size_t count;
};

MUST_CHECK dtl_status map_grow(struct map *map);
void map_clear(struct map *map);

/* Makes sure that the next `more` insertions, at most 8, have room. */
MUST_CHECK static inline dtl_status map_reserve(struct map *map, size_t more)
{
    return likely((map->count + more) * 2 <= map->capacity) ? DTL_OK : map_grow(map);
}

/* The entry of `key`, or the unused one where it belongs. */
static inline struct map_entry *map_probe(const struct map *map, uint64_t key)
{
    size_t mask = map->capacity - 1;
    size_t at = hash_mix(key) & mask;
    while (map->entries[at].key != key && map->entries[at].key != 0)
        at = (at + 1) & mask;
    return &map->entries[at];
}

/* `key` is not 0 and not in the map, and room was reserved. */
static inline void map_insert(struct map *map, uint64_t key, uint64_t value)
{
    *map_probe(map, key) = (struct map_entry){key, value};
    map->count++;
}

/* NULL if absent. Good until the map next changes. */
static inline struct map_entry *map_find(const struct map *map, uint64_t key)
{
    if (map->count == 0)
        return NULL;
    struct map_entry *entry = map_probe(map, key);
    return entry->key != 0 ? entry : NULL;
}

static inline void map_remove(struct map *map, struct map_entry *entry)
{
    /* Entries that probed past the gap move back into it, so no tombstone slows later searches. */
    size_t mask = map->capacity - 1;
    size_t gap = (size_t)(entry - map->entries);
    for (size_t at = (gap + 1) & mask; map->entries[at].key != 0; at = (at + 1) & mask) {
        if (((at - hash_mix(map->entries[at].key)) & mask) >= ((at - gap) & mask)) {
            map->entries[gap] = map->entries[at];
            gap = at;
        }
    }
    map->entries[gap].key = 0;
    map->count--;
}

#endif
