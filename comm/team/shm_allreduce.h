/* The shared memory through which a team inside one node agrees: see agree.c. */
#ifndef COMM_TEAM_SHM_ALLREDUCE_H
#define COMM_TEAM_SHM_ALLREDUCE_H

#include "util/compiler.h"

#include <stdatomic.h>
#include <stdint.h>

/* A team that finds no free board, or has over 2^BOARD_ROUNDS members, agrees through MPI. */
enum { BOARD_COUNT = 32, BOARD_ROUNDS = 10, BALLOT_WORDS = 15 };

/* Ballots combine by taking the maximum of each word. */
struct ballot {
    int32_t words[BALLOT_WORDS];
};

struct board_line {
    _Alignas(CACHE_LINE) _Atomic uint32_t sequence;
    struct ballot ballot;
};

/* Two lines a round, used in turn: a member can be one agreement ahead of another, never two. */
struct board {
    struct board_line lines[BOARD_ROUNDS][2];
};

#endif
