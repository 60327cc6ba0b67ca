/* The real table code over a simulated network of 2 to 4,096 nodes. */
#include "comm/base/gptr.h"
#include "test/support/table_sim.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <unistd.h>

enum { ID = 6, GENERATION = 77 };

static void assert_finds(struct sim *sim, int reader, int owner, uint32_t id, uint32_t generation)
{
    struct entry found;
    struct entry right = sim_entry(owner, id, generation);
    assert_int_equal(table_look_up(&sim->nodes[reader].table, owner, id, generation, &found),
                     DTL_OK);
    assert_memory_equal(&found, &right, sizeof found);
}

static void a_commit_takes_two_puts_for_each_doubling(void **state)
{
    (void)state;
    static const struct {
        int nodes;
        size_t puts;
    } cases[] = {{2, 2}, {3, 4}, {4, 4}, {16, 8}, {100, 14}, {512, 18}, {4096, 24}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sim sim;
        sim_start(&sim, cases[i].nodes, 64, i);
        assert_int_equal(sim_commit(&sim, ID, GENERATION), cases[i].puts);
        for (int owner = 1; owner < cases[i].nodes; owner++)
            assert_finds(&sim, 0, owner, ID, GENERATION);
        sim_stop(&sim);
    }
}

static void after_a_commit_no_node_needs_a_get(void **state)
{
    (void)state;
    for (int nodes = 2; nodes <= 33; nodes++) {
        struct sim sim;
        sim_start(&sim, nodes, 1024, 1);
        for (uint32_t generation = 1; generation <= 3; generation++) {
            sim_commit(&sim, ID, generation);
            for (int pair = 0; pair < nodes * nodes; pair++)
                if (pair / nodes != pair % nodes)
                    assert_finds(&sim, pair / nodes, pair % nodes, ID, generation);
        }
        for (int rank = 0; rank < nodes; rank++)
            assert_int_equal(sim.nodes[rank].gets, 0);
        sim_stop(&sim);
    }
}

static void a_replica_stays_in_its_slots_however_much_is_committed(void **state)
{
    (void)state;
    enum { NODES = 64, SLOTS = 64, ARRAYS = 50 };
    struct sim sim;
    sim_start(&sim, NODES, SLOTS, 2);
    for (uint32_t array = 0; array < ARRAYS; array++)
        sim_commit(&sim, array * 2, GENERATION);
    for (uint32_t array = 0; array < ARRAYS; array++)
        for (int owner = 1; owner < NODES; owner++)
            assert_finds(&sim, 0, owner, array * 2, GENERATION);
    assert_true(sim.nodes[0].gets >= (NODES - 1) * ARRAYS - SLOTS);

    /* The cache's one page is the only one in use from there to the end of the block. */
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t start = round_down(sim.nodes[0].table.layout.cache, page);
    assert_int_equal(sim_resident_bytes(sim.blocks + start, sim.block_bytes - start), page);
    sim_stop(&sim);
}

static void the_table_grows_to_the_last_id_and_no_get_strays(void **state)
{
    (void)state;
    struct sim sim;
    sim_start(&sim, 2, 16, 3);
    for (uint32_t id = 1; id < GPTR_ID_LIMIT; id = id * 2 + 1) {
        struct entry entry;
        assert_int_equal(table_look_up(&sim.nodes[0].table, 1, id, GENERATION, &entry), DTL_OK);
        assert_int_equal(entry.head, 0);
        entry = sim_entry(1, id, GENERATION);
        assert_int_equal(table_publish(&sim.nodes[1].table, id, &entry), DTL_OK);
        assert_finds(&sim, 0, 1, id, GENERATION);
    }
    sim_stop(&sim);
}

static void a_recall_goes_only_to_nodes_that_have_looked(void **state)
{
    (void)state;
    struct sim sim;
    sim_start(&sim, 256, 16, 4);
    struct table *owner = &sim.nodes[9].table;
    struct entry entry = sim_entry(9, 1, GENERATION);
    assert_int_equal(table_publish(owner, 1, &entry), DTL_OK);
    assert_finds(&sim, 3, 9, 1, GENERATION);
    assert_finds(&sim, 200, 9, 1, GENERATION);
    assert_finds(&sim, 200, 9, 1, GENERATION);
    assert_int_equal(sim.nodes[200].gets, 1);

    table_retire(owner, 1);
    assert_int_equal(table_recall(owner), DTL_OK);
    assert_int_equal(sim.nodes[9].puts, 2);
    assert_int_equal(table_look_up(&sim.nodes[200].table, 9, 1, GENERATION, &entry), DTL_OK);
    assert_int_equal(entry.head, 0);
    sim_stop(&sim);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_commit_takes_two_puts_for_each_doubling),
        cmocka_unit_test(after_a_commit_no_node_needs_a_get),
        cmocka_unit_test(a_replica_stays_in_its_slots_however_much_is_committed),
        cmocka_unit_test(the_table_grows_to_the_last_id_and_no_get_strays),
        cmocka_unit_test(a_recall_goes_only_to_nodes_that_have_looked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
