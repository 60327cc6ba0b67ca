/* Notices: small two-sided messages that the library sends itself, on a private communicator. */
#ifndef COMM_NOTICE_H
#define COMM_NOTICE_H

#include "comm/wait.h"

/* The first byte of a notice. */
enum notice_kind { NOTICE_WAKE, NOTICE_ABANDON, NOTICE_RELAY, NOTICE_MESSAGE };

enum {
    NOTICE_MAX_BYTES = 64 * 1024,
    NOTICE_TAG = 0,
    NOTICE_LAST_REPLY_TAG = 32767 /* every MPI allows this one; replies use those from 1 up */
};

/* Collective. notice_stop undoes it, even after a failure. */
MUST_CHECK dtl_status notice_start(void);
void notice_stop(void);

MPI_Comm notice_comm(void);

/* Sends a wake or an abandon, unless the last of that kind is still on its way. Never waits. */
void notice_signal(int rank, enum notice_kind kind);

/* Drives MPI and acts on up to `most` notices, unless another thread is doing so. */
void notice_poll(int most);

/* Collective, apart from any team: returns when all ranks are here and no notice is in flight. */
MUST_CHECK dtl_status notice_drain(void);

#endif
