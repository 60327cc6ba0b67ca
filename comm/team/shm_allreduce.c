#include "comm/team/shm_allreduce.h"

#include "comm/node/node.h"
#include "util/assert.h"

#include <string.h>

struct line {
    _Alignas(CACHE_LINE) _Atomic uint32_t sequence;
    struct ballot ballot;
};

/* Two lines a round, used in turn: a member can be one agreement ahead of another, never two. */
struct channel {
    struct line lines[MOST_ROUNDS][2];
};

static size_t section;
static atomic_bool is_claimed[CHANNEL_COUNT];

static struct channel *channels_of(const struct neighbour *neighbour)
{
    return node_section(neighbour, section);
}

void shm_allreduce_start(void)
{
    section = node_reserve(CHANNEL_COUNT * sizeof(struct channel));
}

int channel_claim(int lowest)
{
    int index = lowest;
    while (index < CHANNEL_COUNT && atomic_exchange(&is_claimed[index], true))
        index++;
    if (index < CHANNEL_COUNT)
        memset(&channels_of(node_own())[index], 0, sizeof(struct channel));
    return index;
}

void channel_release(int index)
{
    ASSERT(is_claimed[index]);
    is_claimed[index] = false;
}

void shm_allreduce_open(struct shm_allreduce *allreduce, int index, const int *partners, int rounds)
{
    *allreduce = (struct shm_allreduce){.own = &channels_of(node_own())[index], .rounds = rounds};
    for (int round = 0; round < rounds; round++)
        allreduce->partners[round] = &channels_of(node_neighbour(partners[round]))[index];
}

void shm_allreduce_close(struct shm_allreduce *allreduce)
{
    if (allreduce->own)
        channel_release((int)(allreduce->own - channels_of(node_own())));
    allreduce->own = NULL;
}

/* Dissemination: after round k a member has heard from 2^(k+1). A maximum allows repeats. */
dtl_status shm_allreduce(struct shm_allreduce *allreduce, struct ballot *ballot,
                         dtl_status (*step)(struct waiter *), struct waiter *waiter)
{
    uint32_t sequence = ++allreduce->sequence;
    for (int round = 0; round < allreduce->rounds; round++) {
        struct line *out = &allreduce->partners[round]->lines[round][sequence % 2];
        out->ballot = *ballot;
        /* Pairs with the partner's load below, and carries this rank's earlier stores to it. */
        atomic_store_explicit(&out->sequence, sequence, memory_order_release);

        const struct line *in = &allreduce->own->lines[round][sequence % 2];
        while (atomic_load_explicit(&in->sequence, memory_order_acquire) != sequence) {
            dtl_status status = step(waiter);
            if (status != DTL_OK)
                return status;
        }
        for (int i = 0; i < BALLOT_WORDS; i++)
            if (in->ballot.words[i] > ballot->words[i])
                ballot->words[i] = in->ballot.words[i];
    }
    return DTL_OK;
}
