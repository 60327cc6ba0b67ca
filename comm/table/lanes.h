/* The part of a rank's block that allgather.h works in. */
#ifndef COMM_TABLE_LANES_H
#define COMM_TABLE_LANES_H

#include "comm/table/entry.h"

enum { BATCH_RECORDS = 4096 };

enum lane_flag { NOTHING_YET, BATCH_LANDED, NO_BATCH };

struct lane_record {
    int64_t rank;
    struct entry entry;
};

struct lane_batch {
    uint64_t count;
    struct lane_record records[BATCH_RECORDS];
};

struct lane {
    atomic_uchar flag; /* one byte cannot land in parts */
    struct lane_batch batch;
};

/* In the block: what this node knows so far, then a lane for each round. */
struct lanes {
    struct lane_batch known;
    struct lane rounds[];
};

static inline int allgather_rounds(int node_count)
{
    int rounds = 0;
    while (1 << rounds < node_count)
        rounds++;
    return rounds;
}

/* Room for the lanes of a job of `size` ranks. */
static inline size_t lanes_bytes(int size)
{
    return sizeof(struct lanes) + (size_t)allgather_rounds(size) * sizeof(struct lane);
}

#endif
