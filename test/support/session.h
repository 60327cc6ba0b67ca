/* MPI's sessions model, for tests that never call MPI_Init. */
#ifndef TEST_SUPPORT_SESSION_H
#define TEST_SUPPORT_SESSION_H

#include "test/support/check.h"

/* Opens a session and gives a communicator of all its processes, or skips the test. */
MPI_Comm session_open(const char *thread_level);

/* Frees the communicator and ends the session. */
void session_close(MPI_Comm *everyone);

#endif
