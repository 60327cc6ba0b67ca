/*
 * A bucket sort in the manner of ISx. Each rank owns a range of keys. Senders reserve room at each
 * owner by fetch-and-add, so an owner allocates exactly what it will receive; then they put their
 * keys there, and the owner sorts by counting.
 *
 * usage: bucket_sort [KEYS_PER_RANK]
 */
#include <dtl/mpi.h>

#include <stdio.h>
#include <stdlib.h>

enum { BUCKET_WIDTH = 1 << 16, DEFAULT_KEYS = 1 << 22 };

/* The keys that this rank has for one owner. */
struct bucket {
    uint64_t count;
    uint64_t local_start;  /* in this rank's grouped keys */
    uint64_t remote_start; /* in the owner's array */
};

static void require(dtl_status status)
{
    if (status != DTL_OK)
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE); /* DTL has printed the cause */
}

static void *allocate(size_t count, size_t size)
{
    void *data;
    require(dtl_heap_alloc_zeroed(count * size, &data));
    return data;
}

static uint64_t scramble(uint64_t value)
{
    value = (value + 1) * UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ (value >> 32)) * UINT64_C(0x9e3779b97f4a7c15);
    return value ^ (value >> 32);
}

static uint32_t *generate_keys(size_t count)
{
    uint32_t *keys = allocate(count, sizeof *keys);
    uint64_t first = (uint64_t)dtl_rank() * count, limit = (uint64_t)dtl_size() * BUCKET_WIDTH;
#pragma omp parallel for schedule(static)
    for (size_t i = 0; i < count; i++)
        keys[i] = (uint32_t)(scramble(first + i) % limit);
    return keys;
}

static uint32_t *group_by_owner(const uint32_t *keys, size_t count, struct bucket *buckets)
{
    for (size_t i = 0; i < count; i++)
        buckets[keys[i] / BUCKET_WIDTH].count++;
    uint64_t end = 0;
    for (int owner = 0; owner < dtl_size(); owner++) {
        end += buckets[owner].count;
        buckets[owner].local_start = end; /* filling from the back brings it down to the start */
    }
    uint32_t *grouped = allocate(count, sizeof *grouped);
    for (size_t i = 0; i < count; i++)
        grouped[--buckets[keys[i] / BUCKET_WIDTH].local_start] = keys[i];
    return grouped;
}

/* Sets each remote_start, and returns how many keys this rank will receive. */
static size_t reserve_room(struct bucket *buckets)
{
    dtl_array *counter;
    require(dtl_alloc_local(sizeof(uint64_t), NULL, &counter));
    uint64_t *reserved = dtl_data(counter);
    *reserved = 0;
    require(dtl_commit(counter));

    for (int step = 0; step < dtl_size(); step++) {
        int owner = (dtl_rank() + step) % dtl_size(); /* so that not all start at rank 0 */
        require(dtl_atomic(dtl_at(counter, owner, 0), DTL_UINT64, DTL_ADD, &buckets[owner].count,
                           &buckets[owner].remote_start));
    }
    require(dtl_barrier());
    size_t incoming = *reserved;
    require(dtl_free(counter));
    return incoming;
}

static dtl_array *exchange(const uint32_t *grouped, const struct bucket *buckets, size_t incoming)
{
    dtl_array *received;
    require(dtl_alloc_local(incoming * sizeof *grouped, NULL, &received));
    /* Otherwise the senders would touch the pages first, and place them by themselves. */
    if (incoming > 0)
        require(dtl_touch(dtl_data(received), incoming * sizeof *grouped));
    require(dtl_commit(received));

    for (int step = 0; step < dtl_size(); step++) {
        int owner = (dtl_rank() + step) % dtl_size();
        const struct bucket *bucket = &buckets[owner];
        if (bucket->count > 0)
            require(dtl_put_start(dtl_at(received, owner, bucket->remote_start * sizeof *grouped),
                                  grouped + bucket->local_start, bucket->count * sizeof *grouped,
                                  NULL));
    }
    require(dtl_barrier());
    return received;
}

static void counting_sort(uint32_t *keys, size_t count)
{
    size_t *copies = allocate(BUCKET_WIDTH, sizeof *copies);
    for (size_t i = 0; i < count; i++)
        copies[keys[i] % BUCKET_WIDTH]++;
    uint32_t lowest = (uint32_t)dtl_rank() * BUCKET_WIDTH;
    for (uint32_t key = 0; key < BUCKET_WIDTH; key++)
        for (size_t copy = 0; copy < copies[key]; copy++)
            *keys++ = lowest + key;
    require(dtl_heap_free(copies));
}

/* The same for any order of the same keys over all ranks. */
static uint64_t fingerprint(const uint32_t *keys, size_t count)
{
    uint64_t mine = 0, all;
    for (size_t i = 0; i < count; i++)
        mine += scramble(keys[i]);
    MPI_Allreduce(&mine, &all, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return all;
}

static int sorted_everywhere(const uint32_t *keys, size_t count)
{
    int mine = 1, all;
    for (size_t i = 0; i < count; i++)
        mine &= (int)(keys[i] / BUCKET_WIDTH) == dtl_rank() && (i == 0 || keys[i - 1] <= keys[i]);
    MPI_Allreduce(&mine, &all, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    return all;
}

static size_t parse_key_count(int argc, char **argv)
{
    if (argc == 1)
        return DEFAULT_KEYS;
    char *end;
    long value = strtol(argv[1], &end, 10);
    if (argc > 2 || *end || value < 1 || value > INT32_MAX) {
        fprintf(stderr, "usage: %s [KEYS_PER_RANK]    from 1 to %d\n", argv[0], INT32_MAX);
        exit(2);
    }
    return (size_t)value;
}

int main(int argc, char **argv)
{
    size_t count = parse_key_count(argc, argv);
    if (dtl_init() != DTL_OK)
        return EXIT_FAILURE;
    uint32_t *keys = generate_keys(count);
    struct bucket *buckets = allocate((size_t)dtl_size(), sizeof *buckets);

    require(dtl_barrier());
    double start = MPI_Wtime();
    uint32_t *grouped = group_by_owner(keys, count, buckets);
    size_t incoming = reserve_room(buckets);
    dtl_array *received = exchange(grouped, buckets, incoming);
    uint32_t *sorted = dtl_data(received);
    counting_sort(sorted, incoming);
    require(dtl_barrier());
    double seconds = MPI_Wtime() - start;

    uint64_t before = fingerprint(keys, count), after = fingerprint(sorted, incoming);
    int right = sorted_everywhere(sorted, incoming) && before == after;
    if (dtl_rank() == 0)
        printf("sorted %zu keys on %d ranks in %.3f s: %s\n", count * (size_t)dtl_size(),
               dtl_size(), seconds, right ? "verified" : "WRONG");

    require(dtl_free(received));
    require(dtl_heap_free(grouped));
    require(dtl_heap_free(buckets));
    require(dtl_heap_free(keys));
    return dtl_finalize() == DTL_OK && right ? EXIT_SUCCESS : EXIT_FAILURE;
}
