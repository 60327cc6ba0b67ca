/*
 * The windows. Two dynamic ones span the job: one for DTL's
 * segments and tables, and one for the program's own memory, so that running out of attachments
 * there cannot stop the heap. A large committed array gets a window of its own.
 */
#ifndef COMM_TRANSPORT_MPI_WINDOW_POOL_H
#define COMM_TRANSPORT_MPI_WINDOW_POOL_H

#include "comm/transport/mpi/window.h"

/* Collective; all get the same status. */
MUST_CHECK dtl_status windows_start(size_t max_windows);

/* Collective: frees every window. */
void windows_stop(void);

/* NULL if this MPI makes no windows here. */
struct window *window_for_segments(void);
struct window *window_for_registrations(void);

/*
 * Takes one of DTL_MAX_WINDOWS, to be passed to window_create or given back. NULL if none
 * is left.
 */
struct window *window_reserve(const struct team *team);
/* The same for a window of the world that DTL itself needs, whatever DTL_MAX_WINDOWS says. */
struct window *window_reserve_extra(void);
void window_unreserve(struct window *window);

/*
 * Collective; all get the same result. Makes a reserved window over `bytes` at `data`, which it
 * reaches at displacement window_lead(data). If MPI cannot, it warns and stores NULL.
 */
MUST_CHECK dtl_status window_create(struct team *team, uint64_t order, void *data, size_t bytes,
                                    struct window **window);
size_t window_lead(const void *data);

/* Starts the epoch. Members must agree on the result before any uses the window. */
MUST_CHECK dtl_status window_open(struct window *window);

/*
 * Collective over the world: agrees on `own`, then does both of those. Stores NULL on every rank if
 * any passes NULL or a failure, or MPI cannot make the window.
 */
MUST_CHECK dtl_status window_create_and_open(dtl_status own, uint64_t order, void *data,
                                             size_t bytes, struct window **window);

/* Collective. */
void window_destroy(struct window *window);

/* DTL_ERR_NO_MEMORY if `more` attachments would pass the MPI library's own limit. */
MUST_CHECK dtl_status window_check_room(const struct window *window, size_t more);

/* Ranges of one window must not overlap. */
MUST_CHECK dtl_status window_attach(struct window *window, void *data, size_t bytes);

/* False, with a warning, if the memory stays registered. */
bool window_detach(struct window *window, void *data);

#endif
