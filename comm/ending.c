#include "comm/ending.h"

#include "comm/node.h"
#include "comm/world.h"
#include "util/backoff.h"

#include <stdlib.h>
#include <string.h>

#define FINALIZE_PAUSE_SECONDS 0.05

static bool finalize_may_hang;

static bool library_is(const char *words)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length;
    INSIST(CALL_MPI(MPI_Get_library_version, version, &length), "the MPI library is unknown");
    return strstr(version, words);
}

void ending_note_job(void)
{
    /* Inside a machine UCX uses TCP only if it is told which transports to use. */
    bool may_use_tcp = node.ranks_on_machine < world.size || (world.size > 1 && getenv("UCX_TLS"));
    if (may_use_tcp && library_is("ch4:ucx"))
        finalize_may_hang = true;
}

void ending_before_mpi_ends(void)
{
    if (finalize_may_hang)
        backoff_sleep(FINALIZE_PAUSE_SECONDS);
}
