/*
 * Spreading a commit's entries to the caches of its team's nodes, in ceil(log2(nodes)) rounds.
 * One rank acts for each node. In round k it puts all it knows, as one batch, to the node 2^k
 * before it, and installs what comes from the node 2^k after it.
 *
 * Each round has a lane of its own in the receiver's block, with a single writer. A put may land in
 * parts, so the batch is flushed before a second put raises the lane's flag. Lanes are of fixed
 * size: what does not fit is left for a get on a miss.
 */
#ifndef COMM_TABLE_ALLGATHER_H
#define COMM_TABLE_ALLGATHER_H

#include "comm/table/lanes.h"
#include "comm/table/table.h"

struct allgather {
    struct table *table;
    uint32_t id;
    const int *nodes; /* the rank that acts for each, in the same order everywhere */
    int node_count;
    int own_node;
};

/* A rank's lanes serve one commit at a time. Every node must have claimed before any sends. */
bool allgather_claim(struct table *table);
void allgather_release(struct table *table);

/* Adds the entry of a rank of this node. Call for each before round 0. */
void allgather_add(const struct allgather *allgather, int rank, const struct entry *entry);

/* If this fails the receiver waits for ever: a batch that cannot be sent goes as an empty one. */
MUST_CHECK dtl_status allgather_send(const struct allgather *allgather, int round);

/* False until the round's batch has arrived; then installs it. */
bool allgather_receive(const struct allgather *allgather, int round);

#endif
