/*
 * A fair global lock: waiters get it in the order they asked. A lock is DTL_LOCK_BYTES of global
 * memory, aligned to 8 bytes and zeroed before its first use. It is not recursive.
 */
#ifndef DTL_LOCK_H
#define DTL_LOCK_H

#include <dtl/gptr.h>

#define DTL_LOCK_BYTES 64

DTL_BEGIN_DECLS

/* A timeout of 0 tries once. After DTL_ERR_TIMEOUT the caller neither holds it nor waits for it. */
dtl_status dtl_lock(dtl_gptr lock, double timeout);

/* Completes this rank's transfers and atomics, then lets the next waiter in. */
dtl_status dtl_unlock(dtl_gptr lock);

DTL_END_DECLS

#endif
