/* The global locks that the calling thread holds, so that a wrong unlock costs no communication. */
#ifndef COMM_RMA_HELD_LOCKS_H
#define COMM_RMA_HELD_LOCKS_H

#include "comm/base/gptr.h"
#include "util/compiler.h"

struct held_lock {
    dtl_gptr lock;
    uint64_t release; /* what an unlock adds to the lock's tickets */
};

/* NULL if this thread does not hold it. Good until the next call of the others. */
struct held_lock *held_lock_find(dtl_gptr lock);

MUST_CHECK dtl_status held_lock_add(dtl_gptr lock, struct held_lock **held);
void held_lock_remove(struct held_lock *held);

#endif
