#include "util/pipe_drain.h"

#include "util/backoff.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#define PATIENCE_SECONDS 0.5
#define POLL_SECONDS 20e-6

static bool is_unread_pipe(int descriptor)
{
    struct stat facts;
    int unread = 0;
    return fstat(descriptor, &facts) == 0 && S_ISFIFO(facts.st_mode) &&
           ioctl(descriptor, FIONREAD, &unread) == 0 && unread > 0;
}

void pipe_drain(int descriptor)
{
    static atomic_bool has_given_up;
    int saved_errno = errno;
    double deadline = clock_seconds() + PATIENCE_SECONDS;
    while (!has_given_up && is_unread_pipe(descriptor)) {
        backoff_sleep(POLL_SECONDS);
        if (clock_seconds() > deadline)
            has_given_up = true;
    }
    errno = saved_errno;
}
