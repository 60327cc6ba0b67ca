/* Contiguous puts and gets, as transport.h describes them. */
#ifndef COMM_TRANSPORT_MPI_TRANSFER_H
#define COMM_TRANSPORT_MPI_TRANSFER_H

#include "comm/transport/transport.h"

dtl_status mpi_put(const struct target *to, const void *from, struct requests *requests);
dtl_status mpi_get(void *to, const struct target *from, struct requests *requests);

#endif
