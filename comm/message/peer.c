#include "comm/message/peer.h"

#include "comm/job/world.h"

#include <stdlib.h>

struct peer *peers;

dtl_status peers_start(void)
{
    peers = calloc((size_t)world_size(), sizeof *peers);
    return peers ? DTL_OK : fail_malloc("the list of ranks");
}

void peers_stop(void)
{
    free(peers);
    peers = NULL;
}
