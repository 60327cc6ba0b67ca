/* This rank's regions: giving them ids, making them reachable, and taking them back. */
#ifndef COMM_REGION_REGION_H
#define COMM_REGION_REGION_H

#include "allocator/pages/span.h"
#include "comm/table/table.h"
#include "comm/transport/mpi/window.h"

#include <dtl/gptr.h>

/* Memory from the allocator. */
struct region_memory {
    void *data;
    size_t bytes;
    const struct segment *segment;
    size_t segment_offset;
    size_t untouched_bytes; /* that the system has yet to supply, where that is known */
};

/* The memory as its segment maps it. Never empty: an empty array has a byte to spare. */
static inline struct span region_range(const struct region_memory *memory)
{
    return span_of_range(memory->segment, memory->segment->mapping.base + memory->segment_offset,
                         max_size(memory->bytes, 1));
}

/* What only this rank needs to know of a live region. */
struct local_region {
    void *data;
    struct team *team;     /* of a committed array */
    struct window *window; /* if it has its own */
    void *attachment;      /* likewise */
    struct registration *registration;
};

/* regions_stop undoes it, even after a failure. */
MUST_CHECK dtl_status regions_start(void);
void regions_stop(void);

struct table *region_table(void);
struct local_region *region_local(uint32_t id);

/* Takes the lowest free id from `lowest` up that is even or odd as `lowest` is. */
MUST_CHECK dtl_status region_take_id(uint32_t lowest, uint32_t *id);

/* Also detaches what the region had attached. */
void region_return_id(uint32_t id);

/* An even id above all that are in use. */
uint32_t region_unused_even_id(void);

/* Never 0, and unlikely to be one that another rank gives. */
uint32_t region_new_generation(void);

/*
 * Makes `memory` reachable by `team`, through `window` or, if that is NULL, its segment, and
 * publishes its entry under `id`.
 */
MUST_CHECK dtl_status region_expose(const struct region_memory *memory, struct team *team,
                                    struct window *window, uint32_t id, uint32_t generation,
                                    unsigned flags);

/* Exposes `memory` to every rank under a new id, with no call by any peer. */
MUST_CHECK dtl_status region_publish(const struct region_memory *memory, dtl_gptr *at);

/* Takes back a region with an odd id, from every node. After a failure it is as before. */
MUST_CHECK dtl_status region_withdraw(uint32_t id);

/* As dtl_gptr_of, but it reports nothing. */
MUST_CHECK dtl_status region_of_heap(const void *data, dtl_gptr *at);

#endif
