#include "runtime/launcher.h"

#include "comm/job/mpi_call.h"
#include "util/log.h"

#include <stdlib.h>

/* The innermost launcher counts. */
static long read_size(const char **variable)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = getenv(names[i]);
        *variable = names[i];
        if (value)
            return strtol(value, NULL, 10);
    }
    return 0;
}

long launcher_job_size(void)
{
    const char *variable;
    return read_size(&variable);
}

void launcher_warn_of_mismatch(void)
{
    int size = 0;
    /* A session's communicator of one rank may be meant. */
    if (!mpi_call_has_world() || CALL_MPI(MPI_Comm_size, MPI_COMM_WORLD, &size) != DTL_OK ||
        size != 1)
        return;
    const char *variable;
    long launched = read_size(&variable);
    if (launched > 1)
        log_line(LOG_WARN,
                 "the launcher started %ld processes (%s) but MPI sees a job of one rank; use the "
                 "mpiexec of the MPI that this program was built with",
                 launched, variable);
}
