#include "comm/transport/transport.h"

atomic_int transport_unflushed;

dtl_status target_get(void *to, const struct target *from)
{
    struct requests requests = {0};
    dtl_status status = from->transport->get(to, from, &requests);
    return first_error(status, requests_finish(&requests));
}
