/* Linear probing, at most half full. */
#include "comm/message/map.h"

#include "util/hash.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 64 };

static size_t home_of(const struct map *map, uint64_t key)
{
    return hash_mix(key) & (map->capacity - 1);
}

/* The entry of `key`, or the unused one where it belongs. */
static struct map_entry *probe(const struct map *map, uint64_t key)
{
    size_t at = home_of(map, key);
    while (map->entries[at].key != key && map->entries[at].key != 0)
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

dtl_status map_grow(struct map *map)
{
    struct map grown = {.capacity = max_size(map->capacity * 2, FIRST_CAPACITY)};
    grown.entries = calloc(grown.capacity, sizeof *grown.entries);
    if (!grown.entries)
        return fail_malloc("the records of messages");
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].key != 0)
            map_insert(&grown, map->entries[i].key, map->entries[i].value);
    free(map->entries);
    *map = grown;
    return DTL_OK;
}

void map_insert(struct map *map, uint64_t key, uint64_t value)
{
    *probe(map, key) = (struct map_entry){key, value};
    map->count++;
}

struct map_entry *map_find(const struct map *map, uint64_t key)
{
    if (map->count == 0)
        return NULL;
    struct map_entry *entry = probe(map, key);
    return entry->key != 0 ? entry : NULL;
}

void map_remove(struct map *map, struct map_entry *entry)
{
    /* Entries that probed past the gap move back into it, so no tombstone slows later searches. */
    size_t mask = map->capacity - 1;
    size_t gap = (size_t)(entry - map->entries);
    for (size_t at = (gap + 1) & mask; map->entries[at].key != 0; at = (at + 1) & mask) {
        if (((at - home_of(map, map->entries[at].key)) & mask) >= ((at - gap) & mask)) {
            map->entries[gap] = map->entries[at];
            gap = at;
        }
    }
    map->entries[gap].key = 0;
    map->count--;
}

void map_clear(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}
