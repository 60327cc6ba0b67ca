/* A hash table from words to words. Not thread-safe. */
#ifndef COMM_MESSAGE_MAP_H
#define COMM_MESSAGE_MAP_H

#include "util/error.h"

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

/* Makes sure that the next `more` insertions, at most 8, have room. */
MUST_CHECK static inline dtl_status map_reserve(struct map *map, size_t more)
{
    return likely((map->count + more) * 2 <= map->capacity) ? DTL_OK : map_grow(map);
}

/* `key` is not 0 and not in the map, and room was reserved. */
void map_insert(struct map *map, uint64_t key, uint64_t value);

/* NULL if absent. Good until the map next changes. */
struct map_entry *map_find(const struct map *map, uint64_t key);

void map_remove(struct map *map, struct map_entry *entry);
void map_clear(struct map *map);

#endif
