/* The maximum over a team inside one node, through its members' control blocks. */
#ifndef COMM_TEAM_SHM_ALLREDUCE_H
#define COMM_TEAM_SHM_ALLREDUCE_H

#include "comm/progress/wait.h"

/* A team that finds no free channel, or has over 2^MOST_ROUNDS members, agrees through MPI. */
enum { CHANNEL_COUNT = 32, MOST_ROUNDS = 10, BALLOT_WORDS = 15 };

/* Ballots combine by taking the maximum of each word. */
struct ballot {
    int32_t words[BALLOT_WORDS];
};

/* Zeroed, it has no channel. */
struct shm_allreduce {
    struct channel *own;
    struct channel *partners[MOST_ROUNDS];
    int rounds;
    uint32_t sequence;
};

/* Call once the node is connected. */
void shm_allreduce_start(void);

/* Claims this rank's lowest free channel from `lowest` up; CHANNEL_COUNT if there is none. */
int channel_claim(int lowest);
void channel_release(int index);

/* Every member has claimed `index`. In round k this rank writes to partners[k]. */
void shm_allreduce_open(struct shm_allreduce *allreduce, int index, const int *partners,
                        int rounds);
void shm_allreduce_close(struct shm_allreduce *allreduce);

/* Replaces *ballot with the maximum over the members. Waits by `step`. */
MUST_CHECK dtl_status shm_allreduce(struct shm_allreduce *allreduce, struct ballot *ballot,
                                    dtl_status (*step)(struct waiter *), struct waiter *waiter);

#endif
