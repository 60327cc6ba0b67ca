#include "util/hash_map.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 64 };

dtl_status hash_map_grow(struct hash_map *map)
{
    struct hash_map grown = {.capacity = max_size(map->capacity * 2, FIRST_CAPACITY)};
    grown.entries = calloc(grown.capacity, sizeof *grown.entries);
    if (!grown.entries)
        return fail_malloc("a hash table");
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].key != 0)
            hash_map_insert(&grown, map->entries[i].key, map->entries[i].value);
    free(map->entries);
    *map = grown;
    return DTL_OK;
}

void hash_map_clear(struct hash_map *map)
{
    free(map->entries);
    *map = (struct hash_map){0};
}
