#include "comm/table/id_pool.h"

#include <string.h>

static uint64_t bit(uint32_t number)
{
    return (uint64_t)1 << number % 64;
}

/* The first clear bit from `from` up to the end of its word; else the first of the next word. */
static uint32_t clear_in_word(const uint64_t *words, uint32_t from)
{
    uint64_t clear = ~words[from / 64] >> from % 64;
    return clear ? from + (uint32_t)__builtin_ctzll(clear) : from - from % 64 + 64;
}

bool id_pool_take(struct id_pool *pool, uint32_t lowest, uint32_t *number)
{
    uint32_t found = lowest;
    while (found < ID_POOL_SIZE && pool->used[found / 64] & bit(found)) {
        found = pool->full[found / 64 / 64] & bit(found / 64)
                    ? clear_in_word(pool->full, found / 64) * 64
                    : clear_in_word(pool->used, found);
    }
    if (found >= ID_POOL_SIZE)
        return false;
    pool->used[found / 64] |= bit(found);
    if (pool->used[found / 64] == UINT64_MAX)
        pool->full[found / 64 / 64] |= bit(found / 64);
    if (found >= pool->end)
        pool->end = found + 1;
    *number = found;
    return true;
}

void id_pool_return(struct id_pool *pool, uint32_t number)
{
    pool->used[number / 64] &= ~bit(number);
    pool->full[number / 64 / 64] &= ~bit(number / 64);
    while (pool->end > 0 && pool->used[(pool->end - 1) / 64] == 0)
        pool->end = (pool->end - 1) / 64 * 64;
}

void id_pool_clear(struct id_pool *pool)
{
    memset(pool->used, 0, (pool->end + 63) / 64 * sizeof pool->used[0]);
    memset(pool->full, 0, sizeof pool->full);
    pool->end = 0;
}
