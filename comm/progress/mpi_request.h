/* Requests for the transports that run on MPI. */
#ifndef COMM_PROGRESS_MPI_REQUEST_H
#define COMM_PROGRESS_MPI_REQUEST_H

#include "comm/progress/request.h"

/* Makes `request` one to `rank`, and gives the place for MPI's handle, which is null so far. */
MPI_Request *mpi_request_begin(struct request *request, int rank);

#endif
