/*
 * Seeded interleavings of publish, look-up and free over the simulated network: other nodes act
 * between the parts of every put and get. Then real threads on one cache.
 *
 * tags: threads
 */
#include "test/support/table_sim.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <string.h>

enum { NODES = 4, IDS = 2, SEEDS = 100, STEPS = 300 };

/* What is true of an id: its newest generation, and the newest whose free has begun, and ended. */
struct history {
    uint32_t published, free_begun, free_ended;
};

static struct history histories[NODES][IDS];
static bool busy[NODES];
static unsigned found_count, stale_count, raced_count;

static uint32_t id_of(size_t index)
{
    return (uint32_t)index * 2 + 1;
}

static void publish_or_free(struct sim *sim, int rank, size_t index)
{
    struct history *history = &histories[rank][index];
    struct table *table = &sim->nodes[rank].table;
    if (history->published == history->free_ended) {
        struct entry entry = sim_entry(rank, id_of(index), history->published + 1);
        assert_int_equal(table_publish(table, id_of(index), &entry), DTL_OK);
        history->published++;
    } else {
        history->free_begun++;
        table_retire(table, id_of(index));
        assert_int_equal(table_recall(table), DTL_OK);
        history->free_ended++;
    }
}

static void look_up(struct sim *sim, int reader, int owner, size_t index)
{
    const struct history *history = &histories[owner][index];
    if (history->published < 2)
        return;
    uint32_t generation = history->published - (uint32_t)(sim_random(sim) % 2);
    bool was_freed = generation <= history->free_ended;
    struct entry found;
    assert_int_equal(
        table_look_up(&sim->nodes[reader].table, owner, id_of(index), generation, &found), DTL_OK);
    bool is_still_live = generation > history->free_begun;

    struct entry right = sim_entry(owner, id_of(index), generation);
    if (was_freed)
        assert_int_equal(found.head, 0);
    else if (is_still_live || found.head != 0)
        assert_memory_equal(&found, &right, sizeof found);
    stale_count += was_freed;
    found_count += is_still_live;
    raced_count += !was_freed && !is_still_live;
}

static void act(struct sim *sim)
{
    int rank = (int)(sim_random(sim) % NODES);
    int other = (rank + 1 + (int)(sim_random(sim) % (NODES - 1))) % NODES;
    size_t index = sim_random(sim) % IDS;
    if (busy[rank])
        return;
    busy[rank] = true;
    if (sim_random(sim) % 3 == 0)
        publish_or_free(sim, rank, index);
    else
        look_up(sim, rank, other, index);
    busy[rank] = false;
}

static void no_look_up_gives_a_torn_wrong_or_dead_entry(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct sim sim;
        sim_start(&sim, NODES, seed % 2 ? 2 : 64, seed);
        sim.between_parts = act;
        memset(histories, 0, sizeof histories);
        for (int step = 0; step < STEPS; step++)
            act(&sim);
        sim_stop(&sim);
    }
    assert_true(found_count > 1000 && stale_count > 1000 && raced_count > 1000);
}

enum { THREAD_STEPS = 200000, KEYS = 3 };

static struct cache_slot slots[2];
static atomic_uint torn_count, hit_count;

static void *install_and_find(void *unused)
{
    const struct table_cache cache = {slots, COUNT_OF(slots)};
    for (uint32_t step = 0; step < THREAD_STEPS; step++) {
        /* One generation for all, so that only the slot's own counter tells them apart. */
        int rank = (int)(step % KEYS);
        struct entry right = sim_entry(rank, 0, 1);
        struct entry found;
        uint64_t stamp;
        cache_install(&cache, rank, 0, &right, right.bytes);
        if (!cache_find(&cache, rank, 0, 1, &found, &stamp))
            continue;
        hit_count++;
        torn_count += memcmp(&found, &right, sizeof found) != 0 || stamp != right.bytes;
    }
    return unused;
}

static void threads_never_read_a_slot_half_written(void **state)
{
    (void)state;
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, install_and_find, NULL), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(torn_count, 0);
    assert_true(hit_count > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_look_up_gives_a_torn_wrong_or_dead_entry),
        cmocka_unit_test(threads_never_read_a_slot_half_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
