/* Notices: small two-sided messages that the library sends itself, on a private communicator. */
#ifndef COMM_PROGRESS_ACTIVE_MESSAGE_H
#define COMM_PROGRESS_ACTIVE_MESSAGE_H

#include "comm/progress/wait.h"

/* The first byte of a notice. */
enum am_kind { AM_WAKE, AM_ABANDON, AM_ACCESS, AM_MESSAGE };

enum {
    AM_MAX_BYTES = 64 * 1024,
    AM_TAG = 0,
    AM_LAST_REPLY_TAG = 32767 /* every MPI allows this one; replies use those from 1 up */
};

/* Collective. am_stop undoes it, even after a failure. */
MUST_CHECK dtl_status am_start(void);
void am_stop(void);

MPI_Comm am_comm(void);

/* Sends a wake or an abandon, unless the last of that kind is still on its way. Never waits. */
void am_signal(int rank, enum am_kind kind);

/* Drives MPI and acts on up to `most` notices, unless another thread is doing so. */
void am_poll(int most);

/* Collective, apart from any team: returns when all ranks are here and no notice is in flight. */
MUST_CHECK dtl_status am_drain(void);

#endif
