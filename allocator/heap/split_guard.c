#include "allocator/heap/split_guard.h"

#include "allocator/segment/segment.h"
#include "util/assert.h"

enum { NO_SPLIT, SPLIT, SPLIT_KEEPING_GRAIN };

static _Atomic uint8_t *state_at(const void *address)
{
    ASSERT_ALIGNED(address, BLOCK_MAP_GRAIN);
    const struct segment *segment = segment_of(address);
    size_t offset = (size_t)((const char *)address - segment->mapping.base);
    return &segment->splits[offset / BLOCK_MAP_GRAIN];
}

void split_guard_open(const void *at)
{
    *state_at(at) = SPLIT;
}

void split_guard_close(const void *at)
{
    *state_at(at) = NO_SPLIT;
}

/* Two threads may free the extents on both sides of a split at once; one gets the grain. */
void split_guard_adjust_freed(char **data, size_t *bytes)
{
    _Atomic uint8_t *start = state_at(*data);
    _Atomic uint8_t *end = start + *bytes / BLOCK_MAP_GRAIN;
    /* The loads come first so that the table, nearly all zeros, takes no memory. */
    if (*start != NO_SPLIT && atomic_exchange(start, NO_SPLIT) == SPLIT_KEEPING_GRAIN) {
        *data -= BLOCK_MAP_GRAIN;
        *bytes += BLOCK_MAP_GRAIN;
    }
    uint8_t expected = SPLIT;
    if (*end == SPLIT && atomic_compare_exchange_strong(end, &expected, SPLIT_KEEPING_GRAIN))
        *bytes -= BLOCK_MAP_GRAIN;
}
