/* Allocate, place the pages by first touch, commit, and read from a peer. */
#include <dtl.h>
#include <stdio.h>

int main(void)
{
    const size_t n = 1 << 20;
    dtl_array *a;
    if (dtl_init() || dtl_alloc_local(n * sizeof(double), NULL, &a)) /* no page is touched */
        return 1;                                                    /* DTL has said why */

    int rank = dtl_rank(), peer = (rank + 1) % dtl_size();
    double *x = (double *)dtl_data(a), y;
#pragma omp parallel for schedule(static)
    for (size_t i = 0; i < n; i++)
        x[i] = rank + 0.5; /* each page lands by its thread */

    if (dtl_commit(a) || dtl_get(&y, dtl_at(a, peer, 0), sizeof y))
        return 1;
    printf("rank %d read %.1f from rank %d\n", rank, y, peer);
    return dtl_free(a) || dtl_finalize() || y != peer + 0.5;
}
