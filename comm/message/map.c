#include "comm/message/map.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 64 };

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

void map_clear(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}
