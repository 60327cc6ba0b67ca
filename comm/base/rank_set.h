/* A set of ranks, a bit each. Not thread-safe. */
#ifndef COMM_BASE_RANK_SET_H
#define COMM_BASE_RANK_SET_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct rank_set {
    uint64_t *bits;
    size_t words;
    int count;
    int folded; /* the exclusive or of the members: the member itself, if there is one only */
};

/* An empty set for ranks below `size`. False if malloc fails. */
static inline bool rank_set_create(struct rank_set *set, int size)
{
    size_t words = ((size_t)size + 63) / 64;
    *set = (struct rank_set){.bits = calloc(words, sizeof *set->bits), .words = words};
    return set->bits;
}

static inline void rank_set_destroy(struct rank_set *set)
{
    free(set->bits);
    *set = (struct rank_set){0};
}

static inline bool rank_set_has(const struct rank_set *set, int rank)
{
    return set->bits[rank / 64] >> rank % 64 & 1;
}

static inline void rank_set_assign(struct rank_set *set, int rank, bool is_member)
{
    if (rank_set_has(set, rank) == is_member)
        return;
    set->bits[rank / 64] ^= (uint64_t)1 << rank % 64;
    set->count += is_member ? 1 : -1;
    set->folded ^= rank;
}

static inline void rank_set_clear(struct rank_set *set)
{
    memset(set->bits, 0, set->words * sizeof *set->bits);
    set->count = set->folded = 0;
}

#endif
