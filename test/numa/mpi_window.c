/*
 * The same first touch as in programs/first_touch.c, on MPI_Win_allocate's memory and
 * without DTL.
 */
#include "test/guest/probe.h"

#include <mpi.h>
#include <stdio.h>

int main(void)
{
    const size_t bytes = 16 * MIB;
    int level;
    int rank;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    void *data;
    MPI_Win window;
    MPI_Win_allocate((MPI_Aint)bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &data, &window);
    touch_halves(data, bytes, 1);
    if (rank == 0)
        printf("MPI_Win_allocate on Open MPI: %.1f%% of pages on their thread's node\n",
               percent_local(data, bytes));

    MPI_Win_free(&window);
    return MPI_Finalize();
}
