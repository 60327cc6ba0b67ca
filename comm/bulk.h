/*
 * The pieces of a vector or strided transfer that are not plain copies. They queue here, are sorted
 * and merged, and leave in few operations that are in flight to all their ranks at once.
 */
#ifndef COMM_BULK_H
#define COMM_BULK_H

#include "comm/transport/shm.h"

#include <dtl/status.h>
#include <dtl/transfer.h>

enum direction { DIRECTION_PUT, DIRECTION_GET };

static ALWAYS_INLINE void copy_piece(enum direction direction, char *mapped, char *local,
                                     size_t bytes)
{
    if (direction == DIRECTION_PUT)
        shm_copy(mapped, local, bytes);
    else
        shm_copy(local, mapped, bytes);
}

struct bulk;

/* For about `count` pieces of `bytes` in all. bulk_finish must follow. */
MUST_CHECK dtl_status bulk_start(enum direction direction, size_t count, size_t bytes,
                                 struct bulk **bulk);

/* The piece has been checked, and is not empty. */
MUST_CHECK dtl_status bulk_add(struct bulk *bulk, dtl_piece piece);

/* Moves what is queued, unless `status` is a failure, and frees `bulk`. Local memory is free again.
 */
MUST_CHECK dtl_status bulk_finish(struct bulk *bulk, dtl_status status);

#endif
