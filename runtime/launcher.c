#include "runtime/launcher.h"

#include "comm/gate.h"
#include "util/log.h"

#include <stdlib.h>

void launcher_warn_of_mismatch(void)
{
    static const char *const size_variables[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                                                 "SLURM_STEP_NUM_TASKS"};
    int size = 0;
    if (CALL_MPI(MPI_Comm_size, MPI_COMM_WORLD, &size) != DTL_OK || size != 1)
        return;
    for (size_t i = 0; i < COUNT_OF(size_variables); i++) {
        const char *value = getenv(size_variables[i]);
        if (!value)
            continue;
        if (strtol(value, NULL, 10) > 1)
            log_line(LOG_WARN,
                     "the launcher started %s processes (%s) but MPI sees a job of one rank; use "
                     "the mpiexec of the MPI that this program was built with",
                     value, size_variables[i]);
        return; /* the innermost launcher counts */
    }
}
