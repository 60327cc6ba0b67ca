/* Starts and ends OpenSHMEM many times while DTL, and its progress thread, go on running. */
#include <dtl.h>
#include <shmem.h>

#include <stdio.h>

enum { ROUNDS = 100 };

static long visits;

int main(void)
{
    if (dtl_init() != DTL_OK)
        return 1;
    for (int round = 0; round < ROUNDS; round++) {
        shmem_init();
        shmem_long_atomic_inc(&visits, (shmem_my_pe() + 1) % shmem_n_pes());
        shmem_finalize();
    }
    printf("%ld visits\n", visits);
    return dtl_finalize() != DTL_OK;
}
