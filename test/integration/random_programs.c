/*
 * Seeded random programs of every transfer and atomic, on several threads of every rank, agree with
 * a plain model of memory. Each thread has a plot of its own in every region, and all share some
 * counters. TEST_SEED and TEST_STEPS choose other and longer programs.
 * layouts: solo node crowd windows nodes mixed windowless
 * tags: threads
 */
#include "test/support/space.h"
#include "test/support/word_model.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 2, DATA_BYTES = 4096, WORDS = 32, COUNTERS = 8, MOST_PIECES = 24 };

struct plot {
    unsigned char data[DATA_BYTES];
    uint64_t words[TYPE_COUNT][WORDS]; /* each row has one type; a narrow one fills half */
};

/* Follows the plots of a region. */
struct commons {
    uint64_t counters[COUNTERS];
    uint64_t lock[DTL_LOCK_BYTES / sizeof(uint64_t)];
    uint64_t locked_counter;
};

/* One thread's view of one region. */
struct site {
    int rank;
    dtl_gptr plot;
    dtl_gptr commons;
    struct plot model;
    bool has_unflushed_put;
    struct commons added; /* by this thread */
};

struct actor {
    pthread_t thread;
    uint64_t seed;
    size_t site_count;
    struct site sites[SPACE_KINDS * SPACE_MOST_RANKS];
};

static size_t below(struct actor *actor, size_t limit)
{
    return test_random(&actor->seed) % limit;
}

static struct site *any_site(struct actor *actor)
{
    return &actor->sites[below(actor, actor->site_count)];
}

/* Overlapping transfers are unordered without a flush. */
static struct site *settled_site(struct actor *actor)
{
    struct site *site = any_site(actor);
    if (site->has_unflushed_put)
        CHECK_OK(below(actor, 2) ? dtl_flush(site->rank) : dtl_flush_all());
    site->has_unflushed_put = false;
    return site;
}

static dtl_gptr address_of(const struct site *site, const void *in_model)
{
    return dtl_gptr_add(site->plot, (const char *)in_model - (const char *)&site->model);
}

static dtl_gptr common(const struct site *site, const void *in_added)
{
    return dtl_gptr_add(site->commons, (const char *)in_added - (const char *)&site->added);
}

static void fill(struct actor *actor, unsigned char *buffer)
{
    model_operands(DTL_UINT64, buffer, DATA_BYTES / sizeof(uint64_t), &actor->seed);
}

static void contiguous(struct actor *actor)
{
    struct site *site = settled_site(actor);
    unsigned char buffer[DATA_BYTES];
    size_t bytes = below(actor, below(actor, 2) ? 20 : DATA_BYTES);
    unsigned char *model = site->model.data + below(actor, DATA_BYTES - bytes);
    dtl_gptr at = address_of(site, model);
    uint64_t *signal = &site->model.words[DTL_UINT64][below(actor, WORDS)];
    dtl_request request = {0};
    fill(actor, buffer);
    size_t choice = below(actor, 5);
    if (choice < 3) {
        memcpy(model, buffer, bytes);
        site->has_unflushed_put = choice != 2;
    }
    *signal += choice == 2 ? bytes : 0;
    CHECK_OK(choice == 0   ? dtl_put(at, buffer, bytes)
             : choice == 1 ? dtl_put_start(at, buffer, bytes, &request)
             : choice == 2
                 ? dtl_put_signal(at, buffer, bytes, address_of(site, signal), DTL_ADD, bytes)
             : choice == 3 ? dtl_get(buffer, at, bytes)
                           : dtl_get_start(buffer, at, bytes, &request));
    CHECK_OK(dtl_wait(&request, DTL_FOREVER));
    CHECK(memcmp(buffer, model, bytes) == 0);
}

/* Piece i lies in slot i of one of three plots, so that none overlap. */
static void vector(struct actor *actor)
{
    struct site *sites[] = {settled_site(actor), settled_site(actor), settled_site(actor)};
    unsigned char buffer[DATA_BYTES];
    unsigned char *models[MOST_PIECES];
    dtl_piece pieces[MOST_PIECES];
    size_t count = 1 + below(actor, MOST_PIECES);
    size_t slot = DATA_BYTES / count;
    bool puts = below(actor, 2);
    bool descends = below(actor, 2);
    fill(actor, buffer);
    for (size_t i = 0; i < count; i++) {
        struct site *site = sites[below(actor, LENGTH(sites))];
        size_t bytes = below(actor, 2) ? slot : below(actor, slot);
        models[i] = site->model.data + (descends ? count - 1 - i : i) * slot;
        pieces[i] = (dtl_piece){address_of(site, models[i]), buffer + i * slot, bytes};
        site->has_unflushed_put |= puts;
        if (puts)
            memcpy(models[i], pieces[i].local, bytes);
    }
    CHECK_OK(puts ? dtl_putv(pieces, count) : dtl_getv(pieces, count));
    for (size_t i = 0; i < count; i++)
        CHECK(memcmp(pieces[i].local, models[i], pieces[i].bytes) == 0);
}

static ptrdiff_t random_stride(struct actor *actor, size_t least, size_t most)
{
    ptrdiff_t stride = (ptrdiff_t)(below(actor, 3) ? least + below(actor, most - least) : least);
    return below(actor, 2) ? stride : -stride;
}

static void strided(struct actor *actor)
{
    struct site *site = settled_site(actor);
    unsigned char buffer[DATA_BYTES];
    unsigned char *local = buffer + DATA_BYTES / 2;
    unsigned char *model = site->model.data + DATA_BYTES / 2;
    size_t block = 1 + below(actor, 24);
    dtl_dimension grid[2] = {{.count = 1 + below(actor, 6)}, {.count = 1 + below(actor, 6)}};
    grid[0].remote_stride = random_stride(actor, block, 40);
    grid[0].local_stride = random_stride(actor, block, 40);
    grid[1].remote_stride =
        random_stride(actor, grid[0].count * (size_t)labs(grid[0].remote_stride), 300);
    grid[1].local_stride =
        random_stride(actor, grid[0].count * (size_t)labs(grid[0].local_stride), 300);
    bool puts = site->has_unflushed_put = below(actor, 2);
    fill(actor, buffer);
    CHECK_OK(puts ? dtl_put_strided(address_of(site, model), local, block, grid, 2)
                  : dtl_get_strided(local, address_of(site, model), block, grid, 2));
    for (size_t k = 0; k < grid[0].count * grid[1].count; k++) {
        ptrdiff_t i = (ptrdiff_t)(k % grid[0].count);
        ptrdiff_t j = (ptrdiff_t)(k / grid[0].count);
        unsigned char *there = model + i * grid[0].remote_stride + j * grid[1].remote_stride;
        unsigned char *here = local + i * grid[0].local_stride + j * grid[1].local_stride;
        if (puts)
            memcpy(there, here, block);
        CHECK(memcmp(there, here, block) == 0);
    }
}

static dtl_op random_op(struct actor *actor, dtl_type type, size_t choices)
{
    dtl_op op = (dtl_op)below(actor, choices);
    return model_allows(type, op) ? op : DTL_ADD;
}

static void *word_of(struct site *site, dtl_type type, size_t index)
{
    return (char *)site->model.words[type] + index * model_bytes(type);
}

/* One word goes by dtl_atomic, and more by a batch. */
static void atomics(struct actor *actor)
{
    struct site *sites[] = {any_site(actor), any_site(actor)};
    dtl_type type = (dtl_type)below(actor, TYPE_COUNT);
    dtl_op op = random_op(actor, type, OP_COUNT);
    size_t count = below(actor, 2) ? 1 : below(actor, MOST_PIECES);
    size_t bytes = model_bytes(type);
    dtl_gptr at[MOST_PIECES];
    char operands[MOST_PIECES * 8], old[MOST_PIECES * 8], wanted[MOST_PIECES * 8];
    model_operands(type, operands, count, &actor->seed);
    for (size_t i = 0; i < count; i++) {
        struct site *site = sites[below(actor, LENGTH(sites))];
        void *word = word_of(site, type, below(actor, WORDS));
        at[i] = address_of(site, word);
        model_atomic(word, type, op, operands + i * bytes, wanted + i * bytes);
    }
    char *result = below(actor, 2) ? old : NULL;
    CHECK_OK(count == 1 ? dtl_atomic(at[0], type, op, operands, result)
                        : dtl_atomic_batch(at, type, op, operands, result, count));
    CHECK(!result || memcmp(old, wanted, count * bytes) == 0);
}

static void compare_swap(struct actor *actor)
{
    struct site *site = any_site(actor);
    dtl_type type = (dtl_type)below(actor, TYPE_COUNT);
    size_t bytes = model_bytes(type);
    void *word = word_of(site, type, below(actor, WORDS));
    char values[2 * 8], old[8];
    model_operands(type, values, 2, &actor->seed);
    const void *guess = below(actor, 2) ? word : values + bytes;
    CHECK_OK(dtl_compare_swap(address_of(site, word), type, guess, values, old));
    CHECK(memcmp(old, word, bytes) == 0);
    if (memcmp(guess, word, bytes) == 0)
        memcpy(word, values, bytes);
}

static void accumulate(struct actor *actor)
{
    struct site *site = any_site(actor);
    dtl_type type = (dtl_type)below(actor, TYPE_COUNT);
    dtl_op op = random_op(actor, type, DTL_LOAD);
    size_t count = below(actor, WORDS);
    size_t first = below(actor, WORDS - count);
    char operands[WORDS * 8];
    model_operands(type, operands, count, &actor->seed);
    for (size_t i = 0; i < count; i++)
        model_atomic(word_of(site, type, first + i), type, op, operands + i * model_bytes(type),
                     NULL);
    CHECK_OK(
        dtl_accumulate(address_of(site, word_of(site, type, first)), type, op, operands, count));
}

/* All threads meet at two sites, so that they do contend. */
static void add_to_commons(struct actor *actor)
{
    struct site *site = &actor->sites[below(actor, 2) * (actor->site_count - 1)];
    dtl_gptr at[COUNTERS];
    uint64_t amounts[COUNTERS];
    size_t choice = below(actor, 4);
    size_t count = choice == 0 ? 0 : choice == 1 ? 1 : COUNTERS;
    for (size_t i = 0; i < count; i++) {
        uint64_t *counter = &site->added.counters[choice == 3 ? i : below(actor, COUNTERS)];
        at[i] = common(site, counter);
        *counter += amounts[i] = test_random(&actor->seed);
    }
    if (choice > 0) {
        CHECK_OK(choice == 1   ? dtl_atomic(at[0], DTL_UINT64, DTL_ADD, amounts, NULL)
                 : choice == 2 ? dtl_atomic_batch(at, DTL_UINT64, DTL_ADD, amounts, NULL, count)
                               : dtl_accumulate(at[0], DTL_UINT64, DTL_ADD, amounts, count));
        return;
    }
    uint64_t value;
    CHECK_OK(dtl_lock(common(site, site->added.lock), DTL_FOREVER));
    CHECK_OK(dtl_get(&value, common(site, &site->added.locked_counter), sizeof value));
    value++;
    CHECK_OK(dtl_put(common(site, &site->added.locked_counter), &value, sizeof value));
    CHECK_OK(dtl_unlock(common(site, site->added.lock)));
    site->added.locked_counter++;
}

static uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 0) : otherwise;
}

static void *act(void *actor)
{
    void (*const steps[])(struct actor *) = {contiguous, vector,     strided,      atomics,
                                             atomics,    accumulate, compare_swap, add_to_commons};
    for (uint64_t left = setting("TEST_STEPS", 150); left > 0; left--)
        steps[below(actor, LENGTH(steps))](actor);
    return NULL;
}

static size_t commons_offset(void)
{
    return (size_t)dtl_size() * THREADS * sizeof(struct plot);
}

static void cast(struct actor *actor, size_t number, const struct space *spaces)
{
    actor->seed = setting("TEST_SEED", 1) << 16 | number;
    for (int kind = 0; kind < SPACE_KINDS; kind++)
        for (int rank = 0; rank < dtl_size(); rank++)
            actor->sites[actor->site_count++] =
                (struct site){.rank = rank,
                              .plot = space_at(&spaces[kind], rank, number * sizeof(struct plot)),
                              .commons = space_at(&spaces[kind], rank, commons_offset())};
}

/* Sums every thread's model of each rank's region on that rank, which compares its memory. */
static void check_memory(const struct actor *actors, const struct space *space)
{
    size_t words = space->bytes / sizeof(uint64_t);
    uint64_t *models = zeroed_memory((size_t)dtl_size() * space->bytes);
    uint64_t *expected = zeroed_memory(space->bytes);
    for (size_t i = 0; i < (size_t)dtl_size() * THREADS; i++) {
        size_t rank = i / THREADS;
        size_t thread = i % THREADS;
        const struct site *site = &actors[thread].sites[space->kind * (size_t)dtl_size() + rank];
        struct plot *plots = (struct plot *)(models + rank * words);
        struct commons *commons = (struct commons *)((char *)plots + commons_offset());
        plots[(size_t)dtl_rank() * THREADS + thread] = site->model;
        commons->locked_counter += site->added.locked_counter;
        for (size_t counter = 0; counter < COUNTERS; counter++)
            commons->counters[counter] += site->added.counters[counter];
    }
    MPI_Request request;
    MPI_Ireduce_scatter_block(models, expected, (int)words, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD,
                              &request);
    job_wait(&request);
    memset(space_local(space, commons_offset() + offsetof(struct commons, lock)), 0,
           DTL_LOCK_BYTES);
    CHECK_SPACE(space, expected);
    free(expected);
    free(models);
}

int main(void)
{
    static struct actor actors[THREADS];
    struct space spaces[SPACE_KINDS];
    test_start();
    printf("seed %llu\n", (unsigned long long)setting("TEST_SEED", 1));
    /* The size puts the end of the first part inside the data of a plot. */
    for (enum space_kind kind = 0; kind < SPACE_KINDS; kind++)
        spaces[kind] = space_open(kind, commons_offset() + DATA_BYTES);
    for (size_t i = 0; i < THREADS; i++) {
        cast(&actors[i], (size_t)dtl_rank() * THREADS + i, spaces);
        CHECK_EQUAL(pthread_create(&actors[i].thread, NULL, act, &actors[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_join(actors[i].thread, NULL), 0);
    CHECK_OK(dtl_barrier());
    for (enum space_kind kind = 0; kind < SPACE_KINDS; kind++) {
        check_memory(actors, &spaces[kind]);
        space_close(&spaces[kind]);
    }
    return test_finish();
}
