/*
 * The windows through which other nodes reach memory that has none of its own.
 *
 * Where registration does not pin, a segment is attached whole to the dynamic window, for good.
 * Where it does, an array's own pages are attached while it lives, and a segment of the heap, which
 * is then small, while it holds a block. Dynamic windows are slow on such networks, so a commit of
 * the world gives each heap segment that it meets a created window, which later regions share.
 */
#ifndef COMM_TRANSPORT_MPI_SEGMENT_WINDOW_H
#define COMM_TRANSPORT_MPI_SEGMENT_WINDOW_H

#include "comm/transport/mpi/window.h"

/* How memory is reached. */
struct reach {
    enum { BY_NO_WINDOW, BY_ITS_SEGMENT, BY_OWN_ATTACHMENT, BY_SHARED_WINDOW } way;
    unsigned shared_number;
};

enum { MOST_SHARED_WINDOWS = 1024 };

/* Registers memory unless it is already. Past MPI's limit on attachments it gets no window. */
MUST_CHECK dtl_status segment_window_cover(const struct memory *memory, struct reach *reach);

/* Whether a commit of the world should give this segment a shared window. */
bool segment_window_is_wanted(const struct segment *segment);

/*
 * Collective over the world; all get the same status. Makes a reserved window a shared one, over
 * `segment` or, if that is NULL, nothing. If that cannot be done, the dynamic window goes on
 * serving.
 */
MUST_CHECK dtl_status segment_window_share(const struct segment *segment, struct window *window);

struct window *segment_window_shared(unsigned number);

/* Detaches the heap segments that hold no block, and gives their pages back. */
void segment_windows_trim(void);

/* For when the windows have gone. */
void segment_windows_forget(void);

#endif
