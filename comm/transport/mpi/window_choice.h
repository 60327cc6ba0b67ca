/* Which window, if any, a commit makes. */
#ifndef COMM_TRANSPORT_MPI_WINDOW_CHOICE_H
#define COMM_TRANSPORT_MPI_WINDOW_CHOICE_H

#include "comm/transport/mpi/window.h"

/*
 * Collective; agrees on `own`. Stores the array's own window, or NULL if it gets none. A window
 * that was stored must be destroyed by all members, even if it then failed to open on this one.
 */
MUST_CHECK dtl_status window_for_commit(const struct memory *memory, struct team *team,
                                        dtl_status own, struct window **window);

#endif
