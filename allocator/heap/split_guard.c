#include "allocator/heap/split_guard.h"

#include "allocator/segment/segment.h"

enum { NO_SEAM, SEAM, SEAM_KEEPING_GRAIN };

static _Atomic uint8_t *split_guard_at(const void *address)
{
    const struct segment *segment = segment_of(address);
    size_t offset = (size_t)((const char *)address - segment->mapping.base);
    return &segment->seams[offset / BLOCK_MAP_GRAIN];
}

void split_guard_open(const void *at)
{
    *split_guard_at(at) = SEAM;
}

void split_guard_close(const void *at)
{
    *split_guard_at(at) = NO_SEAM;
}

/* Two threads may free the extents on either side of a seam at once; one of them gets the grain. */
void split_guard_adjust_freed(char **data, size_t *bytes)
{
    _Atomic uint8_t *start = split_guard_at(*data);
    _Atomic uint8_t *end = start + *bytes / BLOCK_MAP_GRAIN;
    /* The loads come first so that the table, nearly all zeros, takes no memory. */
    if (*start != NO_SEAM && atomic_exchange(start, NO_SEAM) == SEAM_KEEPING_GRAIN) {
        *data -= BLOCK_MAP_GRAIN;
        *bytes += BLOCK_MAP_GRAIN;
    }
    uint8_t expected = SEAM;
    if (*end == SEAM && atomic_compare_exchange_strong(end, &expected, SEAM_KEEPING_GRAIN))
        *bytes -= BLOCK_MAP_GRAIN;
}
