/*
 * A bucket sort and a Jacobi iteration in OpenSHMEM 1.4, whose output any implementation must
 * match. It is C99 and C++ alike, and includes the header by its deprecated path.
 */
#include <mpp/shmem.h>

#include <stdio.h>
#include <stdlib.h>

enum { KEYS = 1000, KEY_LIMIT = 1 << 16, CELLS = 16, STEPS = 20, MOST_PES = 8 };

static long sync_array[SHMEM_REDUCE_SYNC_SIZE + SHMEM_COLLECT_SYNC_SIZE + SHMEM_BCAST_SYNC_SIZE];
static int me, pes;

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static void sort(void)
{
    static int filled;
    static long long digest, digests[MOST_PES];
    int *bucket = (int *)shmem_malloc((size_t)pes * KEYS * sizeof(int));
    unsigned state = (unsigned)me + 1;
    for (int i = 0; i < KEYS; i++) {
        state = state * 1103515245U + 12345U;
        int key = (int)(state >> 16), owner = key * pes / KEY_LIMIT;
        shmem_int_p(bucket + shmem_int_atomic_fetch_inc(&filled, owner), key, owner);
    }
    shmem_barrier_all();
    qsort(bucket, (size_t)filled, sizeof(int), compare);
    for (int i = 0; i < filled; i++)
        digest = (digest * 31 + bucket[i]) % 1000000007;
    shmem_fcollect64(digests, &digest, 1, 0, 0, pes, sync_array);
    for (int pe = 0; me == 0 && pe < pes; pe++)
        printf("bucket %d: %d keys, digest %lld\n", pe, shmem_int_g(&filled, pe), digests[pe]);
    shmem_free(bucket);
}

static void relax(void)
{
    static double cells[CELLS + 2], heat, total, work[SHMEM_REDUCE_MIN_WRKDATA_SIZE];
    cells[0] = me == 0 ? 1024 : 0;
    cells[CELLS] = me + 1;
    for (int step = 0; step < STEPS; step++) {
        double next[CELLS + 2];
        shmem_barrier_all();
        if (me > 0)
            shmem_double_put(cells + CELLS + 1, cells + 1, 1, me - 1);
        if (me < pes - 1)
            shmem_double_put(cells, cells + CELLS, 1, me + 1);
        shmem_barrier_all();
        for (int i = 1; i <= CELLS; i++)
            next[i] = (cells[i - 1] + cells[i + 1]) / 2;
        for (int i = 1; i <= CELLS; i++)
            cells[i] = next[i];
    }
    for (int i = 1; i <= CELLS; i++)
        heat += cells[i]; /* exact, so the order of the sum does not matter */
    shmem_double_sum_to_all(&total, &heat, 1, 0, 0, pes, work, sync_array);
    if (me == 0)
        printf("heat %.17g\n", total);
    shmem_barrier_all();
}

static void count_under_lock(void)
{
    static long lock, count, announced = -1;
    shmem_set_lock(&lock);
    shmem_long_p(&count, shmem_long_g(&count, pes - 1) + me + 1, pes - 1);
    shmem_clear_lock(&lock);
    shmem_barrier_all();
    shmem_broadcast64(&announced, &count, 1, pes - 1, 0, 0, pes, sync_array);
    shmem_barrier_all();
    if (me == 0)
        printf("count %ld; the root keeps %ld\n", announced, shmem_long_g(&announced, pes - 1));
}

int main(void)
{
    for (size_t i = 0; i < sizeof sync_array / sizeof *sync_array; i++)
        sync_array[i] = _SHMEM_SYNC_VALUE;
    shmem_init();
    me = shmem_my_pe();
    pes = shmem_n_pes();
    if (pes > MOST_PES)
        shmem_global_exit(EXIT_FAILURE);
    sort();
    relax();
    count_under_lock();
    fflush(stdout);
    shmem_finalize();
    return 0;
}
