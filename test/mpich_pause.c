/*
 * Preloaded into MPICH jobs over TCP, to avoid a hang in MPI_Finalize that needs no DTL.
 *
 * MPICH 4.0 asks each peer to acknowledge a disconnect, then blocks in its launcher's barrier,
 * where it answers nobody. A rank that is still inside its last collective acknowledges early, and
 * its own request then comes too late. A pause lets every rank leave that collective first.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <time.h>

void *ucp_disconnect_nb(void *endpoint)
{
    static bool paused;
    if (!paused) {
        paused = true;
        nanosleep(&(struct timespec){.tv_nsec = 50 * 1000 * 1000}, NULL);
    }
    void *(*disconnect)(void *) = (void *(*)(void *))dlsym(RTLD_NEXT, "ucp_disconnect_nb");
    return disconnect(endpoint);
}
