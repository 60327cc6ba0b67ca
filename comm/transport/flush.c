#include "comm/transport/flush.h"

#include "comm/transport/registry.h"

dtl_status flush_transports(int rank)
{
    dtl_status status = DTL_OK;
    const struct transport *transport;
    for (size_t i = 0; (transport = transport_at(i)); i++)
        if (transport->flush)
            status = first_error(status, transport->flush(rank));
    return status;
}

dtl_status fence_transports(void)
{
    dtl_status status = DTL_OK;
    const struct transport *transport;
    for (size_t i = 0; (transport = transport_at(i)); i++)
        if (transport->fence)
            status = first_error(status, transport->fence());
    return status;
}

dtl_status flush_before_return(int rank)
{
    dtl_status status;
    for (int failures = 0; (status = flush_rank(rank)) == DTL_ERR_MPI;)
        mpi_call_pause_or_end(++failures, "MPI would go on using the buffers of a failed call");
    return status;
}
