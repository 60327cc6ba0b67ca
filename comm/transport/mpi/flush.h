/* Completion: which windows have operations that are not yet complete at their targets. */
#ifndef COMM_TRANSPORT_MPI_FLUSH_H
#define COMM_TRANSPORT_MPI_FLUSH_H

#include "comm/transport/mpi/window.h"

enum { FLUSH_EVERY_RANK = -1 };

/* Windows with such operations. Falls only after their flush has returned. */
extern INTERNAL atomic_int unflushed_windows;

/* flush_forget undoes it, even after a failure. */
MUST_CHECK dtl_status flush_watch(struct window *window);
void flush_forget(struct window *window);

/* Call after issuing an operation that a flush must complete. */
void flush_note(struct window *window, int rank);

MUST_CHECK dtl_status flush_windows(int rank);

/* Completes what any thread has issued to `rank`, or to FLUSH_EVERY_RANK, on every transport. */
MUST_CHECK static inline dtl_status flush_rank(int rank)
{
    atomic_thread_fence(memory_order_seq_cst); /* all that stores to mapped memory need */
    return likely(unflushed_windows == 0) ? DTL_OK : flush_windows(rank);
}

/* As flush_rank, for a call whose buffers MPI is still using, and which so cannot give up. */
MUST_CHECK dtl_status flush_before_return(int rank);

/* The ranks that one call has to flush. Zeroed, it is empty. */
struct flush_set {
    bool has_any;
    int rank; /* FLUSH_EVERY_RANK once there are several */
};

static inline void flush_set_add(struct flush_set *set, int rank)
{
    *set = (struct flush_set){true, set->has_any && set->rank != rank ? FLUSH_EVERY_RANK : rank};
}

/* Flushes them and empties the set. */
MUST_CHECK static inline dtl_status flush_set_complete(struct flush_set *set)
{
    dtl_status status = set->has_any ? flush_before_return(set->rank) : DTL_OK;
    set->has_any = false;
    return status;
}

#endif
