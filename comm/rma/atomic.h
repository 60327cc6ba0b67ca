/* Single atomics, for the rest of this layer: as the public ones, but they report nothing. */
#ifndef COMM_RMA_ATOMIC_H
#define COMM_RMA_ATOMIC_H

#include "util/compiler.h"

#include <dtl/atomic.h>

MUST_CHECK dtl_status atomic_update(dtl_gptr at, dtl_type type, dtl_op op, const void *operand,
                                    void *old);
MUST_CHECK dtl_status atomic_swap_if_equal(dtl_gptr at, dtl_type type, const void *expected,
                                           const void *desired, void *old);

#endif
