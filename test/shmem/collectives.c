/*
 * Broadcasts, collects and all-to-alls on teams, and on active sets that only members call.
 * layouts: solo node crowd nodes mixed
 */
#include "test/shmem/pes.h"

enum { ROOM = 64, UNTOUCHED = -1 };
static int32_t source[ROOM], dest[ROOM];
static long sync_array[SHMEM_SYNC_SIZE];

/* A team, or with SHMEM_TEAM_INVALID the active set that the numbers describe. */
struct members {
    shmem_team_t team;
    int start, log_stride, size, me;
};

#define SET(m) (m).start, (m).log_stride, (m).size, sync_array

static int32_t element(int member, int index)
{
    return 100 * member + index;
}

static void prepare(struct members m)
{
    for (int i = 0; i < ROOM; i++) {
        source[i] = element(m.me, i);
        dest[i] = UNTOUCHED;
    }
    if (m.team)
        shmem_sync(m.team);
    else
        shmem_sync(SET(m));
}

static void broadcasts(struct members m)
{
    int root = m.size - 1;
    prepare(m);
    if (m.team)
        CHECK_EQUAL(shmem_broadcast(m.team, dest, source, 3, root), 0);
    else
        shmem_broadcast32(dest, source, 3, root, SET(m));
    source[0] = 0; /* it may be reused at once */
    for (int i = 0; i < 4; i++)
        CHECK_EQUAL(dest[i], i < 3 && (m.team || m.me != root) ? element(root, i) : UNTOUCHED);
}

static void collects(struct members m)
{
    prepare(m);
    if (m.team)
        CHECK_EQUAL(shmem_collect(m.team, dest, source, (size_t)m.me), 0);
    else
        shmem_collect32(dest, source, (size_t)m.me, SET(m));
    int next = 0;
    for (int member = 0; member < m.size; member++)
        for (int i = 0; i < member; i++)
            CHECK_EQUAL(dest[next++], element(member, i));
    CHECK_EQUAL(dest[next], UNTOUCHED);

    prepare(m);
    if (m.team)
        CHECK_EQUAL(shmem_fcollectmem(m.team, dest, source, 8), 0);
    else
        shmem_fcollect64(dest, source, 1, SET(m));
    for (int i = 0; i <= 2 * m.size; i++)
        CHECK_EQUAL(dest[i], i < 2 * m.size ? element(i / 2, i % 2) : UNTOUCHED);
}

static void all_to_alls(struct members m)
{
    prepare(m);
    if (m.team)
        CHECK_EQUAL(shmem_alltoall(m.team, dest, source, 2), 0);
    else
        shmem_alltoall32(dest, source, 2, SET(m));
    for (int i = 0; i <= 2 * m.size; i++)
        CHECK_EQUAL(dest[i], i < 2 * m.size ? element(i / 2, 2 * m.me + i % 2) : UNTOUCHED);

    prepare(m);
    if (m.team)
        CHECK_EQUAL(shmem_alltoalls(m.team, dest, source, 2, 3, 2), 0);
    else
        shmem_alltoalls32(dest, source, 2, 3, 2, SET(m));
    for (ptrdiff_t i = 0; i < 2 * m.size; i++) {
        CHECK_EQUAL(dest[2 * i], element((int)i / 2, 3 * (2 * m.me + (int)i % 2)));
        CHECK_EQUAL(dest[2 * i + 1], UNTOUCHED);
    }
}

static void run_all(struct members m)
{
    broadcasts(m);
    collects(m);
    all_to_alls(m);
}

static void on_team(shmem_team_t team)
{
    run_all((struct members){team, .size = shmem_team_n_pes(team), .me = shmem_team_my_pe(team)});
    CHECK_EQUAL(shmem_broadcastmem(team, NULL, NULL, 0, 0), 0);
    CHECK_EQUAL(shmem_collectmem(team, NULL, NULL, 0), 0);
    CHECK_EQUAL(shmem_fcollectmem(team, NULL, NULL, 0), 0);
    CHECK_EQUAL(shmem_alltoallmem(team, NULL, NULL, 0), 0);
    CHECK_EQUAL(shmem_alltoallsmem(team, NULL, NULL, 2, 2, 0), 0);
}

static void on_active_set(int start, int log_stride)
{
    static int token;
    int stride = 1 << log_stride;
    if (me < start || (me - start) % stride != 0)
        return;
    struct members m = {SHMEM_TEAM_INVALID, start, log_stride, (pes - start - 1) / stride + 1,
                        (me - start) / stride};
    run_all(m);
    shmem_int_p(&token, start + stride, start + (m.me + 1) % m.size * stride);
    shmem_barrier(SET(m));
    CHECK_EQUAL(token, start + stride);
    for (int i = 0; i < SHMEM_SYNC_SIZE; i++)
        CHECK_EQUAL(sync_array[i], SHMEM_SYNC_VALUE);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names. */
#define COUNTS_ELEMENTS(N, T, unused)                                                              \
    {                                                                                              \
        static T from[2] = {1, 2}, to[2];                                                          \
        from[0] = (T)(me + 1);                                                                     \
        shmem_##N##_broadcast(SHMEM_TEAM_WORLD, to, from, 1, pes - 1);                             \
        EXPECT(to[0] == (T)pes), EXPECT(to[1] == 0);                                               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

int main(void)
{
    for (int i = 0; i < SHMEM_SYNC_SIZE; i++)
        sync_array[i] = SHMEM_SYNC_VALUE;
    start_ring();
    shmem_team_t reversed;
    CHECK_EQUAL(shmem_team_split_strided(SHMEM_TEAM_WORLD, pes - 1, -1, pes, NULL, 0, &reversed),
                0);
    on_team(SHMEM_TEAM_WORLD);
    on_team(reversed);
    on_team(SHMEM_TEAM_SHARED);
    RMA_TYPES(COUNTS_ELEMENTS, )
    on_active_set(0, 0);
    on_active_set(1, 0);
    shmem_barrier_all();
    on_active_set(me % 2, 1); /* two sets at once */
    return finish_ring();
}
