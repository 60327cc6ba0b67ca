/* Which windows have operations that are not yet complete at their targets. */
#ifndef COMM_TRANSPORT_MPI_FLUSH_H
#define COMM_TRANSPORT_MPI_FLUSH_H

#include "comm/transport/mpi/window.h"

/* flush_forget undoes it, even after a failure. */
MUST_CHECK dtl_status flush_watch(struct window *window);
void flush_forget(struct window *window);

/* Call after issuing an operation that a flush must complete. */
void flush_note(struct window *window, int rank);

/* The transport's flush, flush_target and fence. */
MUST_CHECK dtl_status flush_windows(int rank);
MUST_CHECK dtl_status flush_window_of(const struct target *target);
MUST_CHECK dtl_status fence_windows(void);

#endif
