#include "runtime/launcher.h"

#include "comm/gate.h"
#include "util/backoff.h"
#include "util/log.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define OUTPUT_POLL_SECONDS 1e-3
enum { OUTPUT_POLLS = 1000 };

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

static bool is_unread_pipe(int descriptor)
{
    struct stat facts;
    int unread = 0;
    return fstat(descriptor, &facts) == 0 && S_ISFIFO(facts.st_mode) &&
           ioctl(descriptor, FIONREAD, &unread) == 0 && unread > 0;
}

void launcher_await_output(void)
{
    fflush(NULL);
    for (int poll = 0; poll < OUTPUT_POLLS; poll++) {
        if (!is_unread_pipe(STDOUT_FILENO) && !is_unread_pipe(STDERR_FILENO))
            return;
        backoff_sleep(OUTPUT_POLL_SECONDS);
    }
}
