/* A program that calls both MPI and an installed DTL. */
#include <dtl/mpi.h>

int main(void)
{
    int size;
    MPI_Init(NULL, NULL);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (dtl_init_comm(MPI_COMM_WORLD) || dtl_size() != size || dtl_finalize())
        return 1;
    return MPI_Finalize();
}
