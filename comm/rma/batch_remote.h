/* A batch of atomics of which some are not the processor's to apply. */
#ifndef COMM_RMA_BATCH_REMOTE_H
#define COMM_RMA_BATCH_REMOTE_H

#include "util/compiler.h"

#include <dtl/atomic.h>

/* The type and the operation are valid, and only a load lacks operands. */
struct batch {
    const dtl_gptr *at;
    dtl_type type;
    dtl_op op;
    const char *operands;
    char *old;
    size_t count;
};

/* Checks every word, then applies the batch by whatever way each needs. */
MUST_CHECK dtl_status batch_apply_anywhere(const struct batch *batch);

#endif
