/*
 * A version says little about an MPI, so DTL tries at start whether it pins and its
 * atomics work.
 */
#ifndef COMM_TRANSPORT_MPI_PROBE_H
#define COMM_TRANSPORT_MPI_PROBE_H

#include "comm/transport/transport.h"

/* Collective; all get the same status. The windows are open. The answers are in findings.h. */
MUST_CHECK dtl_status probe_network(const struct comm_settings *settings);

#endif
