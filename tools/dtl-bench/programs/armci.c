/* ARMCI-MPI. Its settings come from the environment, where tools/dtl-bench/run puts them. */
#include "tools/dtl-bench/program.h"

#include <stdlib.h>
#include <string.h>

#include <armci.h>

struct address {
    void *remote;
    int rank;
};

#include "tools/dtl-bench/loops.h"

struct armci_memory {
    struct memory base;
    void *parts[]; /* of each rank */
};

static ALWAYS_INLINE struct address locate(struct memory *memory, int rank, size_t offset)
{
    return (struct address){(char *)((struct armci_memory *)memory)->parts[rank] + offset, rank};
}

static ALWAYS_INLINE void get(void *to, struct address from, size_t bytes)
{
    ARMCI_Get(from.remote, to, (int)bytes, from.rank);
}

static ALWAYS_INLINE void put_and_flush(struct address to, const void *from, size_t bytes)
{
    ARMCI_Put((void *)from, to.remote, (int)bytes, to.rank);
    ARMCI_Fence(to.rank);
}

static ALWAYS_INLINE uint64_t get_word(struct address from)
{
    uint64_t word;
    get(&word, from, sizeof word);
    return word;
}

static ALWAYS_INLINE void put_word_and_flush(struct address to, uint64_t value)
{
    put_and_flush(to, &value, sizeof value);
}

static ALWAYS_INLINE uint64_t fetch_add(struct address at, uint64_t step)
{
    long old;
    ARMCI_Rmw(ARMCI_FETCH_AND_ADD_LONG, &old, at.remote, (int)step, at.rank);
    return (uint64_t)old;
}

static ALWAYS_INLINE void start_update(struct address at, const uint64_t *value)
{
    long scale = 1;
    ARMCI_NbAcc(ARMCI_ACC_LNG, &scale, (void *)value, at.remote, sizeof *value, at.rank, NULL);
}

static ALWAYS_INLINE void finish_updates(struct memory *memory)
{
    (void)memory;
    ARMCI_AllFence();
}

static void get_pieces(struct memory *memory, char *to, int rank, const struct shape *shape)
{
    for (size_t i = 0; i < shape->count; i++)
        ARMCI_NbGet(locate(memory, rank, i * shape->remote_stride).remote,
                    to + i * shape->local_stride, (int)shape->block_bytes, rank, NULL);
    ARMCI_WaitProc(rank);
}

static void get_strided(struct memory *memory, char *to, int rank, const struct shape *shape)
{
    int remote_stride = (int)shape->remote_stride, local_stride = (int)shape->local_stride;
    int counts[] = {(int)shape->block_bytes, (int)shape->count};
    ARMCI_GetS(locate(memory, rank, 0).remote, &remote_stride, to, &local_stride, counts, 1, rank);
}

static void put_strided(struct memory *memory, int rank, size_t offset, const char *from,
                        const struct shape *shape)
{
    int remote_stride = (int)shape->remote_stride, local_stride = (int)shape->local_stride;
    int counts[] = {(int)shape->block_bytes, (int)shape->count};
    ARMCI_PutS((void *)from, &local_stride, locate(memory, rank, offset).remote, &remote_stride,
               counts, 1, rank);
}

static void send_signal(struct memory *memory, int rank, size_t offset, uint64_t value)
{
    ARMCI_Fence(rank);
    put_word_and_flush(locate(memory, rank, offset), value);
}

static void await(struct memory *memory, size_t offset, uint64_t value)
{
    await_word_driving_mpi((const uint64_t *)(memory->local + offset), value);
}

static struct memory *open_memory(size_t bytes)
{
    struct armci_memory *own = allocate(1, sizeof *own + (size_t)job.ranks * sizeof(void *));
    if (ARMCI_Malloc(own->parts, (armci_size_t)bytes) != 0)
        die("ARMCI_Malloc cannot give %zu bytes; try --quick", bytes);
    own->base = (struct memory){memset(own->parts[job.rank], 0, bytes), bytes};
    return &own->base;
}

static void close_memory(struct memory *memory)
{
    ARMCI_Free(memory->local);
    free(memory);
}

static const struct contender armci = {
    .name = "armci-" MPI_NAME,
    .cases = "get,put,fetch-add,pieces,updates,barrier,sort,stencil",
    .updates_add = true,
    .open = open_memory,
    .close = close_memory,
    .barrier = ARMCI_Barrier,
    .loops = &loops,
    .get_pieces = get_pieces,
    .get_strided = get_strided,
    .put_strided = put_strided,
    .signal = send_signal,
    .await = await,
};

static void start(void)
{
    MPI_Init(NULL, NULL);
    job_join();
    ARMCI_Init();
}

static void stop(void)
{
    ARMCI_Finalize();
    MPI_Finalize();
}

const struct program program = {start, stop, (const struct contender *const[]){&armci, NULL}, NULL};
