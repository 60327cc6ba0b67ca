/*
 * A node is a set of ranks that can map each other's memory: those of one machine, if a trial at
 * start says so and DTL_TRANSPORT allows it. Otherwise each rank is a node by itself.
 *
 * Each rank shares one file with its node: a control block, of which other modules reserve
 * sections, then its block of the table.
 */
#ifndef COMM_NODE_NODE_H
#define COMM_NODE_NODE_H

#include "allocator/segment/punch_log.h"
#include "allocator/segment/segment.h"
#include "comm/base/settings.h"
#include "comm/table/table.h"

/* A rank of this node, this one included. */
struct neighbour {
    _Atomic(char *) segments[ENTRY_NO_SEGMENT + 1]; /* NULL until mapped here */
    const struct table_row *rows;
    char *control;
    char *table_block;
    size_t file_bytes;
    const struct punch_log *punches;
    _Atomic uint64_t punches_seen;
    atomic_bool unmappable; /* a segment could not be mapped, and no more are tried */
    int rank;
};

/* For the inline functions below only. */
extern INTERNAL struct node_state {
    struct neighbour **by_rank;
    unsigned rank_count; /* the length of by_rank; 0 while DTL is not running */
    struct neighbour *own;
    struct neighbour *neighbours;
    int size;
} node_state;

/*
 * Both are collective, and the ranks agree on the status of each. node_stop undoes them, even after
 * a failure.
 */
MUST_CHECK dtl_status node_prepare(const struct comm_settings *settings);
MUST_CHECK dtl_status node_connect(enum transport_policy policy);
void node_stop(void);

/* Turns the fast paths away, and frees nothing. */
void node_abandon(void);

/* Takes any number. NULL for a rank of another node, and while DTL is not running. */
static ALWAYS_INLINE struct neighbour *node_neighbour(int rank)
{
    return likely((unsigned)rank < node_state.rank_count) ? node_state.by_rank[(unsigned)rank]
                                                          : NULL;
}

static inline struct neighbour *node_own(void)
{
    return node_state.own;
}

static inline int node_size(void)
{
    return node_state.size;
}

/* Neighbours are numbered in order of rank. Number 0 is the node's leader. */
static inline struct neighbour *node_neighbour_at(int index)
{
    return &node_state.neighbours[index];
}

static inline int node_index_of(const struct neighbour *neighbour)
{
    return (int)(neighbour - node_state.neighbours);
}

/* Whether the whole job is one node. */
static inline bool node_is_world(void)
{
    return (unsigned)node_state.size == node_state.rank_count;
}

int node_ranks_on_machine(void);

/* The lowest rank of the node of `rank`. */
int node_leader_of(int rank);

/* Whether process_vm_readv works on another rank of this machine, if there is one. */
bool node_can_copy_from_processes(void);

/*
 * Gives a zeroed section of the control block, until node_stop. Every rank of the job reserves the
 * same sections in the same order, so each has one offset; only the last may differ in size.
 */
size_t node_reserve(size_t bytes);

static inline void *node_section(const struct neighbour *neighbour, size_t section)
{
    return neighbour->control + section;
}

/* Where a section and the block of the table are in the process of `rank`. */
uint64_t node_section_address_of(int rank, size_t section);
uint64_t node_table_address_of(int rank);

/* Lets the node map a segment of this rank's. Call before publishing an entry that names it. */
void node_share_segment(const struct segment *segment);

/* Maps a neighbour's segment on first use. NULL, with a warning, if that cannot be done. */
char *node_map_segment(struct neighbour *neighbour, unsigned segment);

/* For a caller with no other way to the memory: tries even after an earlier failure. */
MUST_CHECK dtl_status node_require_segment(struct neighbour *neighbour, unsigned segment,
                                           char **base);

void node_replay_punches(struct neighbour *neighbour);

/* Call before the program or MPI gets a pointer to a neighbour's memory: see punch_log.h. */
static inline void node_catch_up(struct neighbour *neighbour)
{
    if (unlikely(neighbour->punches->count != neighbour->punches_seen))
        node_replay_punches(neighbour);
}

#endif
