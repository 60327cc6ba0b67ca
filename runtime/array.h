/* Arrays: see <dtl/array.h>. */
#ifndef RUNTIME_ARRAY_H
#define RUNTIME_ARRAY_H

#include "allocator/pages/span.h"

#include <dtl/array.h>

enum array_state { ARRAY_FREED, ARRAY_LOCAL, ARRAY_COMMITTED, ARRAY_PUBLISHED };

struct dtl_array {
    enum array_state state;
    void *data;
    size_t bytes;
    dtl_gptr start; /* of this rank's part, once it is global */
    bool is_adopted;
    struct span span; /* zeroed for an array from the heap */
    struct dtl_array *next_freed;
};

/* Arrays of `threshold` bytes and more get pages of their own. `stats` is DTL_STATS. */
void arrays_start(size_t threshold, bool stats);

/* Forgets every array. Their memory goes when the allocator stops. */
void arrays_stop(void);

/* DTL is running and `array` is a live one. */
MUST_CHECK dtl_status array_check(const dtl_array *array);

#endif
