/*
 * Progress. Many MPI libraries serve a one-sided access only while its target calls MPI, so an
 * owner runs a thread that does. The thread cannot see one-sided traffic: it polls every
 * 1.5 ms, and quickly for a while after an origin has woken it with an empty message.
 */
#ifndef COMM_PROGRESS_PROGRESS_H
#define COMM_PROGRESS_PROGRESS_H

#include "util/compiler.h"

#include <dtl/status.h>

#include <stdbool.h>

MUST_CHECK dtl_status progress_start(void);
void progress_stop(void);

/* From here to progress_stop only the program's calls serve peers. */
void progress_end_thread(void);

/* Between these two the thread does not exist, and so writes to no variable of the library's. */
void progress_pause(void);
void progress_resume(void);

/* Something of this rank's is now reached through MPI: starts the thread if that is allowed. */
void progress_is_needed(void);

/* Drives MPI and serves what has arrived. Does nothing on a thread that may not call MPI. */
void progress_poll(void);

/* Serves at most one notice, so a waiter sees it without delay. The thread may call MPI. */
void progress_listen(void);

/* Call before an access through MPI. Sends `rank` at most one message a millisecond. */
void progress_wake(int rank);

/* Traffic has just come or gone, so more is likely. */
void progress_note_demand(void);
bool progress_is_in_demand(double now);

#endif
