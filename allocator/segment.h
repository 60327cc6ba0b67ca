/*
 * Segments: the few large mappings that arrays and the heap are carved from. They grow in number
 * geometrically, and stay mapped and keep their index until the allocator stops, so peers can map
 * them whole and once.
 */
#ifndef ALLOCATOR_SEGMENT_H
#define ALLOCATOR_SEGMENT_H

#include "allocator/shared_file.h"

enum { SEGMENT_MAX = 255 };

struct segment {
    struct mapping mapping;
    unsigned index; /* below SEGMENT_MAX */
    bool is_heap;
};

/* The segment that holds an address, or NULL. Takes no lock. */
const struct segment *segment_of(const void *address);

/*
 * Call before the segment is registered with a network, which may pin its pages: none is punched
 * out from then on, since the network would keep using the old one.
 */
void segment_pin(const struct segment *segment);

#endif
