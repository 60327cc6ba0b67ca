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

#include "allocator/pages/span.h"
#include "comm/table/entry.h"
#include "comm/transport/mpi/window.h"

/* How a range is reached. */
struct reach {
    enum entry_window window;
    unsigned shared_number; /* of a shared window */
    void *attachment;       /* if the range has its own, which its region must detach */
};

/* Registers a range unless it is already. Past MPI's limit on attachments it gets no window. */
MUST_CHECK dtl_status segment_window_cover(const struct span *range, struct reach *reach);

/* For a heap segment whose entry names the dynamic window, and which may have been trimmed. */
MUST_CHECK dtl_status segment_window_reattach(const struct segment *segment);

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
