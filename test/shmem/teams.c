/*
 * Splitting, numbering and destroying teams, and the contexts made from them.
 * layouts: solo node crowd nodes mixed
 */
#include "test/shmem/pes.h"

static void predefined_teams(void)
{
    static shmem_team_t world = SHMEM_TEAM_WORLD;
    CHECK(shmem_team_my_pe(world) == me && shmem_team_n_pes(world) == pes);
    int sharing = 0;
    for (int pe = 0; pe < pes; pe++) {
        int expected = shmem_ptr(&world, pe) ? sharing++ : -1;
        CHECK_EQUAL(shmem_team_translate_pe(world, pe, SHMEM_TEAM_SHARED), expected);
    }
    CHECK_EQUAL(shmem_team_n_pes(SHMEM_TEAM_SHARED), sharing);
    CHECK_EQUAL(shmem_sync(SHMEM_TEAM_SHARED), 0);
    CHECK_EQUAL(shmem_team_translate_pe(world, pes, world), -1);
}

static void invalid_handles(void)
{
    shmem_team_t none = SHMEM_TEAM_INVALID, x = SHMEM_TEAM_WORLD, y = SHMEM_TEAM_WORLD;
    shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
    shmem_team_config_t config;
    EXPECT(shmem_team_my_pe(none) == -1 && shmem_team_n_pes(none) == -1);
    EXPECT(shmem_team_translate_pe(none, 0, x) == -1 && shmem_team_translate_pe(x, 0, none) == -1);
    EXPECT(shmem_team_get_config(none, SHMEM_TEAM_NUM_CONTEXTS, &config) != 0);
    EXPECT(shmem_team_split_strided(none, 0, 1, 1, NULL, 0, &x) != 0 && x == none);
    EXPECT(shmem_team_split_2d(none, 1, NULL, 0, &x, NULL, 0, &y) != 0 && y == none);
    EXPECT(shmem_team_create_ctx(none, 0, &ctx) != 0 && ctx == SHMEM_CTX_INVALID);
    EXPECT(shmem_ctx_get_team(SHMEM_CTX_DEFAULT, &x) == 0 && x == SHMEM_TEAM_WORLD);
    EXPECT(shmem_ctx_get_team(ctx, &x) != 0 && x == none);
    EXPECT(shmem_team_sync(none) != 0 && shmem_broadcastmem(none, NULL, NULL, 0, 0) != 0);
    shmem_ctx_fence(ctx);
    shmem_ctx_quiet(ctx);
    shmem_ctx_destroy(ctx);
    shmem_team_destroy(none);
}

static void refused(int start, int stride, int size, long mask)
{
    shmem_team_t team = SHMEM_TEAM_WORLD;
    CHECK(shmem_team_split_strided(team, start, stride, size, NULL, mask, &team) != 0);
    CHECK(team == SHMEM_TEAM_INVALID);
}

static void contexts_number_pes_by_team(shmem_team_t reversed)
{
    static int inbox, count;
    shmem_ctx_t ctx;
    shmem_team_t team;
    CHECK_EQUAL(shmem_team_create_ctx(reversed, SHMEM_CTX_SERIALIZED, &ctx), 0);
    CHECK(shmem_ctx_get_team(ctx, &team) == 0 && team == reversed);
    shmem_ctx_int_p(ctx, &inbox, me, me);
    shmem_ctx_int_atomic_inc(ctx, &count, 0);
    shmem_ctx_quiet(ctx);
    shmem_team_sync(reversed);
    CHECK_EQUAL(inbox, pes - 1 - me);
    CHECK_EQUAL(count, me == pes - 1 ? pes : 0);
}

static void strided_teams(void)
{
    shmem_team_t reversed, alternate;
    shmem_team_config_t config = {.num_contexts = 3}, seen = {-1};
    CHECK_EQUAL(shmem_team_split_strided(SHMEM_TEAM_WORLD, pes - 1, -1, pes, &config,
                                         SHMEM_TEAM_NUM_CONTEXTS, &reversed),
                0);
    int number = shmem_team_my_pe(reversed);
    CHECK_EQUAL(number, pes - 1 - me);
    EXPECT(shmem_team_get_config(reversed, 0, &seen) == 0 && seen.num_contexts == -1);
    CHECK_EQUAL(shmem_team_get_config(reversed, SHMEM_TEAM_NUM_CONTEXTS, &seen), 0);
    CHECK_EQUAL(seen.num_contexts, 3);
    contexts_number_pes_by_team(reversed);

    CHECK_EQUAL(shmem_team_split_strided(reversed, 0, 2, (pes + 1) / 2, NULL, 0, &alternate), 0);
    shmem_team_destroy(reversed); /* with its context; its child lives on */
    CHECK_EQUAL(shmem_team_my_pe(alternate), number % 2 ? -1 : number / 2);
    if (alternate != SHMEM_TEAM_INVALID) {
        CHECK_EQUAL(shmem_team_translate_pe(alternate, 0, SHMEM_TEAM_WORLD), pes - 1);
        CHECK_EQUAL(shmem_team_translate_pe(SHMEM_TEAM_WORLD, pes - 2, alternate), -1);
        CHECK_EQUAL(shmem_team_sync(alternate), 0);
    } /* and is left for shmem_finalize */
}

static void grid(int xrange)
{
    shmem_team_t row, column;
    CHECK_EQUAL(shmem_team_split_2d(SHMEM_TEAM_WORLD, xrange, NULL, 0, &row, NULL, 0, &column), 0);
    int in_row = 0, in_column = 0;
    for (int pe = 0; pe < pes; pe++) {
        CHECK_EQUAL(shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, row),
                    pe / xrange == me / xrange ? in_row++ : -1);
        CHECK_EQUAL(shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, column),
                    pe % xrange == me % xrange ? in_column++ : -1);
    }
    CHECK(shmem_team_n_pes(row) == in_row && shmem_team_n_pes(column) == in_column);
    shmem_team_destroy(row);
    shmem_team_destroy(column);
}

/* MPICH has fewer communicators than this. */
static void running_out_is_an_answer(void)
{
    enum { MOST = 2100 };
    static shmem_team_t teams[MOST];
    int made = 0;
    while (made < MOST &&
           shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 1, NULL, 0, &teams[made]) == 0)
        made++;
    CHECK(made == MOST || (made > 1000 && teams[made] == SHMEM_TEAM_INVALID));
    while (made > 0)
        shmem_team_destroy(teams[--made]);
    grid(1);
}

int main(void)
{
    start_ring();
    predefined_teams();
    invalid_handles();
    refused(0, 1, pes + 1, 0);
    refused(-1, 1, 1, 0);
    refused(0, 1, 0, 0);
    refused(0, 0, 2, 0);
    refused(0, 1 << 30, 5, 0);
    refused(0, 1, 1, me == 0 ? SHMEM_TEAM_NUM_CONTEXTS : 0); /* one PE's fault fails it on all */
    strided_teams();
    grid(2);
    grid(3);
    grid(pes + 1);
    if (pes <= 2 && dtl_shares_memory(right))
        running_out_is_an_answer();
    return finish_ring();
}
