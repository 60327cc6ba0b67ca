/* Between DTL's ranks and those of the program's communicators. Nothing here is collective. */
#ifndef COMM_JOB_RANKS_H
#define COMM_JOB_RANKS_H

#include "comm/job/mpi_call.h"

/* An intracommunicator, or DTL_ERR_INVALID. */
MUST_CHECK dtl_status ranks_check_comm(MPI_Comm comm);

/* Translates ranks of `from` to those of `to`; MPI_UNDEFINED for one that is not in it. */
MUST_CHECK dtl_status ranks_translate(MPI_Comm from, int count, const int *ranks, MPI_Comm to,
                                      int *result);

/* Words the error for a communicator with a rank that has no rank of DTL's. */
dtl_status ranks_fail_outsider(void);

#endif
