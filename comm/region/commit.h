/* Making an array global across a team, and taking it back. Both are collective. */
#ifndef COMM_REGION_COMMIT_H
#define COMM_REGION_COMMIT_H

#include "comm/region/region.h"

/*
 * A member that has already failed passes that as `own`, and nothing else of its arguments is
 * read. If any member's part `is_large`, the array gets a window of its own where it can. All get
 * the same status; on success *at is the start of this rank's part.
 */
MUST_CHECK dtl_status commit_array(struct team *team, dtl_status own,
                                   const struct region_memory *memory, bool is_large, dtl_gptr *at);

/* Collective over the world, at start: registers the one segment of a fixed heap. */
MUST_CHECK dtl_status commit_fixed_heap(void);

/* On success no rank can reach the memory any more; on failure the memory must be kept. */
MUST_CHECK dtl_status commit_undo(dtl_gptr at);

#endif
