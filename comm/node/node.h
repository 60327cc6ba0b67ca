/*
 * A node is a set of ranks that can map each other's memory: those of one machine, if a probe at
 * start says so and DTL_TRANSPORT allows it. Otherwise each rank is a node by itself.
 *
 * Each rank shares one file with its node: a control block, then its block of the table.
 */
#ifndef COMM_NODE_NODE_H
#define COMM_NODE_NODE_H

#include "allocator/segment/punch_log.h"
#include "allocator/segment/segment.h"
#include "comm/message/mailbox.h"
#include "comm/region/node_budget.h"
#include "comm/table/table.h"
#include "comm/team/shm_allreduce.h"
#include "comm/transport/mpi/serialized_atomic.h"

struct control_block {
    atomic_bool abandoned; /* a collective has timed out somewhere */
    struct node_budget budget;
    struct turns turns;
    struct mapping_handle segments[SEGMENT_MAX];
    struct punch_log punches;
    struct board boards[BOARD_COUNT];
    struct mailbox mailbox;
    struct shared_receipt receipts[]; /* for each neighbour, of the messages it sent here */
};

/* A rank of this node, this one included. */
struct neighbour {
    _Atomic(char *) segments[ENTRY_NO_SEGMENT + 1]; /* NULL until mapped here */
    const struct table_row *rows;
    struct control_block *control;
    char *table_block;
    size_t file_bytes;
    _Atomic uint64_t punches_seen;
    atomic_bool unmappable; /* a segment could not be mapped, and no more are tried */
    int rank;
};

struct node {
    struct neighbour **by_rank; /* NULL for a rank of another node */
    unsigned rank_count;        /* the length of by_rank; 0 while DTL is not running */
    struct neighbour *own;
    struct neighbour *neighbours; /* in order of rank; the first is the leader */
    int size;
    int ranks_on_machine;
};

extern INTERNAL struct node node;

/* Collective; all get the same status. node_stop undoes it, even after a failure. */
MUST_CHECK dtl_status node_start(void);
void node_stop(void);

/* Whether the whole job is one node. */
static inline bool node_is_world(void)
{
    return (unsigned)node.size == node.rank_count;
}

/* Whether process_vm_readv works on another rank of this machine, if there is one. */
bool node_can_copy_from_processes(void);

/* The lowest rank of the node of `rank`. */
int node_leader_of(int rank);

/* Where the control block and the block of the table are in the process of `rank`. */
uint64_t node_control_address_of(int rank);
uint64_t node_table_address_of(int rank);

/* Lets the node map a segment of this rank's. Call before publishing an entry that names it. */
void node_share_segment(const struct segment *segment);

/* Maps a neighbour's segment on first use. NULL, with a warning, if that cannot be done. */
char *node_map_segment(struct neighbour *neighbour, unsigned segment);

void node_replay_punches(struct neighbour *neighbour);

/* Call before the program or MPI gets a pointer to a neighbour's memory: see punch_log.h. */
static inline void node_catch_up(struct neighbour *neighbour)
{
    if (unlikely(neighbour->control->punches.count != neighbour->punches_seen))
        node_replay_punches(neighbour);
}

/* For a caller with no other way to the memory: tries even after an earlier failure. */
MUST_CHECK dtl_status node_require_segment(struct neighbour *neighbour, unsigned segment,
                                           char **base);

#endif
