/* Runs DTL's table code over a simulated network, and prints samples for dtl-bench --merge. */
#include "test/support/table_sim.h"

#include <stdio.h>

enum { MAX_NODES = 4096, REPLICA_SLOTS = 256, SEED = 1, REGION_ID = 1, GENERATION = 1 };

int main(void)
{
    for (int nodes = 2; nodes <= MAX_NODES; nodes *= 2) {
        struct sim sim;
        sim_start(&sim, nodes, REPLICA_SLOTS, SEED);
        size_t puts = sim_commit(&sim, REGION_ID, GENERATION);
        size_t bytes = sim_resident_bytes(sim.blocks, sim.nodes[0].table.layout.cache);
        sim_stop(&sim);
        printf("simulated,table-memory,%d,dtl,KiB,%zu\n", nodes, bytes / KIB);
        printf("simulated,table-puts,%d,dtl,puts,%zu\n", nodes, puts);
    }
    return 0;
}
