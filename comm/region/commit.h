/* Making an array global across a team, and taking it back. Both are collective. */
#ifndef COMM_REGION_COMMIT_H
#define COMM_REGION_COMMIT_H

#include "comm/region/region.h"

/*
 * A member that has already failed passes that as `own`, and nothing else of its arguments is read.
 * `untouched_bytes` are those that the system has yet to supply, where that is known. All get the
 * same status; on success *at is the start of this rank's part.
 */
MUST_CHECK dtl_status commit_array(struct team *team, dtl_status own, struct memory memory,
                                   size_t untouched_bytes, dtl_gptr *at);

/* Collective over the world, at start: registers the one segment of a fixed heap. */
MUST_CHECK dtl_status commit_fixed_heap(void);

/* On success no rank can reach the memory any more; on failure the memory must be kept. */
MUST_CHECK dtl_status commit_undo(dtl_gptr at);

#endif
