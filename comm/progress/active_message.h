/*
 * Active messages: small two-sided messages that the library sends itself, on a private
 * communicator. The first byte of a frame is its kind, and whichever thread polls runs that kind's
 * handler, one frame at a time.
 */
#ifndef COMM_PROGRESS_ACTIVE_MESSAGE_H
#define COMM_PROGRESS_ACTIVE_MESSAGE_H

#include "comm/progress/wait.h"

enum am_kind { AM_WAKE, AM_ABANDON, AM_ACCESS, AM_MESSAGE, AM_KIND_COUNT };

enum {
    AM_MAX_BYTES = 64 * 1024,
    AM_TAG = 0,
    AM_LAST_REPLY_TAG = 32767 /* every MPI allows this one; replies use those from 1 up */
};

/* `frame` is aligned for any type, and good until the handler returns. */
typedef void am_handler(int sender, const void *frame);

/* Collective. am_stop undoes it, even after a failure. */
MUST_CHECK dtl_status am_start(void);
void am_stop(void);

/* Call before the agreement after which a peer may send that kind. */
void am_register(enum am_kind kind, am_handler *handler);

/* For sending frames, under AM_TAG, and replies. */
MPI_Comm am_comm(void);

/* Sends a wake or an abandon, unless the last of that kind is still on its way. Never waits. */
void am_signal(int rank, enum am_kind kind);

/* Call before an access that `rank` must serve. Sends it at most one wake a millisecond. */
void am_wake(int rank);

/* Drives MPI and handles a few frames, unless another thread is doing so. */
void am_poll(void);

/* Handles at most one, so that a waiter sees it without delay. The thread may call MPI. */
void am_listen(void);

/* Collective, apart from any team: returns when all ranks are here and no frame is in flight. */
MUST_CHECK dtl_status am_drain(void);

#endif
