#include "shmem/wait.h"

#include "shmem/order.h"
#include "shmem/region.h"

struct search {
    const struct watch *watch;
    size_t next;     /* the word to look at first */
    size_t *indices; /* of the words that satisfy the comparison */
    size_t wanted;   /* the room in `indices` */
    size_t found;
    uint64_t seen; /* the last word read, as a key */
};

/* Element `index`, as a key whose unsigned order is the order of the element's type. */
static uint64_t load_key(const struct watch *watch, const void *elements, size_t index)
{
    /* Acquire pairs with the writer's fence or atomic. */
    uint64_t bits;
    if (watch->width == sizeof(uint64_t))
        bits = __atomic_load_n((const uint64_t *)elements + index, __ATOMIC_ACQUIRE);
    else if (watch->width == sizeof(uint32_t))
        bits = __atomic_load_n((const uint32_t *)elements + index, __ATOMIC_ACQUIRE);
    else
        bits = __atomic_load_n((const uint16_t *)elements + index, __ATOMIC_ACQUIRE);
    return bits ^ (uint64_t)watch->is_signed << (watch->width * 8 - 1);
}

static bool satisfied(struct search *search, size_t index)
{
    const struct watch *watch = search->watch;
    uint64_t value = load_key(watch, watch->values, watch->value_each ? index : 0);
    uint64_t word = search->seen = load_key(watch, watch->words, index);
    switch (watch->comparison) {
    case SHMEM_CMP_EQ:
        return word == value;
    case SHMEM_CMP_NE:
        return word != value;
    case SHMEM_CMP_GT:
        return word > value;
    case SHMEM_CMP_GE:
        return word >= value;
    case SHMEM_CMP_LT:
        return word < value;
    default:
        return word <= value;
    }
}

static bool included(const struct watch *watch, size_t index)
{
    return !watch->status || !watch->status[index];
}

static int all_satisfied(void *context)
{
    struct search *search = context;
    for (; search->next < search->watch->count; search->next++)
        if (included(search->watch, search->next) && !satisfied(search, search->next))
            return false;
    return true;
}

/* Also true if no word is included: there is nothing to wait for. */
static int some_satisfied(void *context)
{
    struct search *search = context;
    size_t count = search->watch->count;
    bool empty = true;
    for (size_t step = 0; step < count && search->found < search->wanted; step++) {
        size_t index = search->next + step - (search->next + step < count ? 0 : count);
        if (!included(search->watch, index))
            continue;
        empty = false;
        if (satisfied(search, index))
            search->indices[search->found++] = index;
    }
    return empty || search->found > 0;
}

static void check(const struct watch *watch)
{
    const char *call = watch->call;
    require_running(call);
    if (watch->comparison < SHMEM_CMP_EQ || watch->comparison > SHMEM_CMP_LE)
        die(call, "%d is no comparison; pass one of the SHMEM_CMP_ constants", watch->comparison);
    if (watch->count == 0)
        return;
    require_symmetric(call, watch->words, bytes_of(call, watch->count, watch->width));
    require_aligned(call, watch->words, watch->width);
    require_pointer(call, watch->values, "cmp_values");
}

static bool run(int (*holds)(void *context), struct search *search)
{
    const struct watch *watch = search->watch;
    check(watch);
    if (holds(search))
        return true;
    if (watch->blocks)
        order_wait(watch->call, holds, search);
    else
        order_poll(watch->call);
    return watch->blocks;
}

int watch_all(const struct watch *watch)
{
    return run(all_satisfied, &(struct search){.watch = watch});
}

/*
 * A series of calls must come to return every word that satisfies the comparison. A start that only
 * rotated could keep step with a loop over several arrays and never reach some.
 */
static size_t random_start(size_t count)
{
    static _Thread_local uint64_t state;
    state = state * 6364136223846793005U + 1442695040888963407U; /* Knuth's MMIX generator */
    return count ? (size_t)(state >> 32) % count : 0;
}

size_t watch_any(const struct watch *watch)
{
    size_t index = SIZE_MAX;
    struct search search = {watch, random_start(watch->count), &index, .wanted = 1};
    run(some_satisfied, &search);
    return index;
}

size_t watch_some(const struct watch *watch, size_t *indices)
{
    if (watch->count > 0)
        require_pointer(watch->call, indices, "indices");
    struct search search = {watch, 0, indices, .wanted = watch->count};
    run(some_satisfied, &search);
    return search.found;
}

ENTRY(uint64_t, shmem_signal_wait_until, uint64_t *sig_addr, int cmp, uint64_t cmp_value)
{
    struct watch watch = {.call = CALL,
                          .blocks = true,
                          .words = sig_addr,
                          .count = 1,
                          .width = sizeof *sig_addr,
                          .comparison = cmp,
                          .values = &cmp_value};
    struct search search = {.watch = &watch};
    run(all_satisfied, &search);
    return search.seen;
}

ENTRY(uint64_t, shmem_signal_fetch, const uint64_t *sig_addr)
{
    require_symmetric(CALL, sig_addr, sizeof *sig_addr);
    require_aligned(CALL, sig_addr, sizeof *sig_addr);
    order_poll(CALL);
    return __atomic_load_n(sig_addr, __ATOMIC_ACQUIRE); /* pairs with the signal's update */
}
