#include "comm/message/backlog.h"

#include "comm/message/peer.h"

#include <dtl/message.h>

#include <stdlib.h>
#include <string.h>

/* The bits of a pattern's number. */
enum { ANY_SENDER = 1, ANY_TAG = 2 };

static struct map oldest_letters; /* by pattern */
static atomic_uint version;

/* Never 0, which a map keeps for itself. */
static uint64_t key_of(int sender, int tag)
{
    return (uint64_t)(sender + 2) << 32 | (uint32_t)tag;
}

static uint64_t key_in_pattern(const struct letter *letter, unsigned pattern)
{
    return key_of(pattern & ANY_SENDER ? DTL_ANY_RANK : letter->arrival.sender,
                  pattern & ANY_TAG ? DTL_ANY_TAG : letter->arrival.tag);
}

static void join_queue(struct letter *letter, unsigned pattern)
{
    uint64_t key = key_in_pattern(letter, pattern);
    const struct map_entry *entry = map_find(&oldest_letters, key);
    struct letter *oldest = entry ? pointer_from(entry->value) : letter;
    struct letter *newest = entry ? oldest->queues[pattern].older : letter;
    letter->queues[pattern].older = newest;
    letter->queues[pattern].newer = oldest;
    newest->queues[pattern].newer = letter;
    oldest->queues[pattern].older = letter;
    if (!entry)
        map_insert(&oldest_letters, key, (uintptr_t)letter);
}

static void leave_queue(const struct letter *letter, unsigned pattern)
{
    struct letter *older = letter->queues[pattern].older;
    struct letter *newer = letter->queues[pattern].newer;
    older->queues[pattern].newer = newer;
    newer->queues[pattern].older = older;
    struct map_entry *entry = map_find(&oldest_letters, key_in_pattern(letter, pattern));
    if (newer == letter)
        map_remove(&oldest_letters, entry);
    else if (entry->value == (uintptr_t)letter)
        entry->value = (uintptr_t)newer;
}

/* It only tells a waiter when to take the lock and look, so it orders nothing. */
static void change_version(void)
{
    atomic_store_explicit(&version, backlog_version() + 1, memory_order_relaxed);
}

unsigned backlog_version(void)
{
    return atomic_load_explicit(&version, memory_order_relaxed);
}

dtl_status backlog_add(const struct arrival *arrival)
{
    dtl_status status = map_reserve(&oldest_letters, PATTERN_COUNT);
    if (status != DTL_OK)
        return status;
    bool has_payload = arrival->carriage == CARRIED_ALONG;
    struct letter *letter = malloc(sizeof *letter + (has_payload ? arrival->bytes : 0));
    if (!letter)
        return fail_malloc("a message that has arrived");
    *letter = (struct letter){.arrival = *arrival, .number = peers[arrival->sender].arrived++};
    if (has_payload)
        letter->arrival.payload = memcpy(letter->payload, arrival->payload, arrival->bytes);
    for (unsigned pattern = 0; pattern < PATTERN_COUNT; pattern++)
        join_queue(letter, pattern);
    change_version();
    return DTL_OK;
}

struct letter *backlog_find(int sender, int tag)
{
    const struct map_entry *entry = map_find(&oldest_letters, key_of(sender, tag));
    return entry ? pointer_from(entry->value) : NULL;
}

void backlog_remove(struct letter *letter)
{
    for (unsigned pattern = 0; pattern < PATTERN_COUNT; pattern++)
        leave_queue(letter, pattern);
    free(letter);
    change_version();
}

void backlog_clear(void)
{
    struct letter *letter;
    while ((letter = backlog_find(DTL_ANY_RANK, DTL_ANY_TAG)))
        backlog_remove(letter);
    map_clear(&oldest_letters);
}
