/*
 * Progress. Many networks serve a one-sided access only while its target polls, so an owner runs a
 * thread that does. The thread cannot see one-sided traffic: it polls every 1.5 ms, and quickly for
 * a while after an origin has woken it with am_wake.
 */
#ifndef COMM_PROGRESS_PROGRESS_H
#define COMM_PROGRESS_PROGRESS_H

#include "comm/base/settings.h"
#include "util/compiler.h"

#include <dtl/status.h>

#include <stdbool.h>

/* Adds to what every poll calls, until progress_stop. Call it before progress_start. */
void progress_register(void (*poll)(void));

/* Some accesses are served by the program's own MPI calls too; a warning says so. */
void progress_note_served_by_mpi(void);

MUST_CHECK dtl_status progress_start(enum progress_policy policy);
void progress_stop(void);
bool progress_has_started(void);

/* From here to progress_stop only the program's calls serve peers. */
void progress_end_thread(void);

/* Between these two the thread does not exist, and so writes to no variable of the library's. */
void progress_pause(void);
void progress_resume(void);

/* Peers now need this rank to poll: starts the thread if that is allowed. */
void progress_is_needed(void);

/* Serves what has arrived. Does nothing on a thread that may not call MPI. */
void progress_poll(void);

/* The program is polling by other means, so the thread can rest. */
void progress_note_polling(void);

/* Traffic has just come or gone, so more is likely. */
void progress_note_demand(void);
bool progress_is_in_demand(double now);

#endif
