/* What a transport is asked to make reachable, and what it answers. */
#ifndef COMM_TRANSPORT_REGISTRATION_H
#define COMM_TRANSPORT_REGISTRATION_H

#include "allocator/pages/span.h"

enum memory_kind {
    MEMORY_ARRAY,
    MEMORY_HEAP_SEGMENT, /* registering it again renews it, under the same key */
    MEMORY_TABLE,        /* every rank gets the same key, and keeps it until the transport closes */
    MEMORY_PROGRAM       /* the program's own; every part of it gets the same key */
};

struct memory {
    enum memory_kind kind;
    void *data;
    size_t bytes;
    const struct segment *segment; /* NULL for the last two kinds */
    size_t segment_offset;
    bool has_own_pages;
    bool is_remote; /* some rank that may reach it cannot map it */
    uint32_t id;    /* of a committed array, alike on all members */
};

/* The memory as its segment maps it. Never empty: an empty array has a byte to spare. */
static inline struct span memory_span(const struct memory *memory)
{
    return span_of_range(memory->segment, memory->segment->mapping.base + memory->segment_offset,
                         max_size(memory->bytes, 1));
}

enum { TRANSPORT_KEY_BITS = 13 };

/* Zeroed, there is none. */
struct registration {
    const struct transport *transport;
    unsigned key; /* what peers need; a transport may use the low TRANSPORT_KEY_BITS */
    enum { UNDO_NOTHING, UNDO_ALONE, UNDO_TOGETHER } undo;
    void *data;
    size_t bytes; /* of MEMORY_PROGRAM, fewer than were asked for if the rest needs another */
    void *state;  /* the transport's own, if it was made together */
    bool has_cpu_atomics;
};

#endif
