/*
 * Batches and accumulates do what a loop of single atomics would, and nothing if a word is bad.
 * layouts: solo node windows nodes mixed windowless
 */
#include "test/support/space.h"
#include "test/support/word_model.h"

#include <stdlib.h>
#include <string.h>

#define BYTES (2 * MIB + 64)
enum { MOST_WORDS = 9000 };

static unsigned char expected[BYTES]; /* all ranks do the same, so it models each one's region */
static dtl_gptr at[MOST_WORDS];
static unsigned char operands[BYTES];
static uint64_t seed = 1;

/* `count` random words out of `choices`, around the middle, where one part ends. */
static void check_batch(const struct space *space, dtl_type type, dtl_op op, size_t count,
                        size_t choices, bool fetches)
{
    static unsigned char wanted[MOST_WORDS * sizeof(uint64_t)];
    size_t bytes = model_bytes(type);
    model_operands(type, operands, count, &seed);
    for (size_t i = 0; i < count; i++) {
        size_t offset = BYTES / 2 + (test_random(&seed) % choices - choices / 2) * bytes;
        at[i] = space_at(space, next_rank(), offset);
        model_atomic(expected + offset, type, op, operands + i * bytes, wanted + i * bytes);
    }
    /* The old values replace the operands. */
    CHECK_OK(dtl_atomic_batch(at, type, op, op == DTL_LOAD ? NULL : operands,
                              fetches ? operands : NULL, count));
    CHECK(!fetches || memcmp(operands, wanted, count * bytes) == 0);
}

static void check_accumulate(const struct space *space, dtl_type type, dtl_op op, size_t count)
{
    size_t bytes = model_bytes(type);
    size_t offset = BYTES / 2 - count / 2 * bytes;
    model_operands(type, operands, count, &seed);
    for (size_t i = 0; i < count; i++)
        model_atomic(expected + offset + i * bytes, type, op, operands + i * bytes, NULL);
    CHECK_OK(dtl_accumulate(space_at(space, next_rank(), offset), type, op, operands, count));
    memset(operands, 0xff, count * bytes);
}

/* Collective. Bits left by one type could be NaN to the next. */
static void check_and_clear(const struct space *space)
{
    CHECK_SPACE(space, expected);
    memset(expected, 0, BYTES);
    memset(space->memory, 0, BYTES);
    CHECK_OK(dtl_barrier());
}

/* No flush lies between the calls: one thread's updates of a word stay in order without. */
static void check_every_operation(const struct space *space, dtl_type type)
{
    for (dtl_op op = DTL_ADD; op <= DTL_LOAD; op++) {
        if (!model_allows(type, op))
            continue;
        check_accumulate(space, type, DTL_SWAP, 20);
        check_batch(space, type, op, 12, 20, false);
        if (op != DTL_LOAD)
            check_accumulate(space, type, op, 9);
        check_batch(space, type, op, 12, 20, true);
    }
    check_and_clear(space);
}

static void check_sizes(const struct space *space)
{
    check_accumulate(space, DTL_UINT64, DTL_ADD, 1);
    check_batch(space, DTL_UINT64, DTL_XOR, 1, 1, true);
    check_batch(space, DTL_UINT64, DTL_SWAP, 2000, 1, true);
    check_accumulate(space, DTL_UINT64, DTL_ADD, BYTES / 8);
    check_batch(space, DTL_UINT64, DTL_SWAP, 1024, 200000, false);
    check_batch(space, DTL_UINT64, DTL_ADD, MOST_WORDS, 20000, true);
    check_and_clear(space);
    check_batch(space, DTL_FLOAT, DTL_ADD, 600, 200, true);
    check_and_clear(space);
}

static void check_refused(const struct space *space, dtl_gptr bad, dtl_status status)
{
    static uint64_t old[MOST_WORDS];
    for (size_t i = 0; i < MOST_WORDS; i++) {
        at[i] = i == 5000 ? bad : space_at(space, (int)i % dtl_size(), i * 8);
        old[i] = 7;
    }
    CHECK_FAILS(dtl_atomic_batch(at, DTL_UINT64, DTL_ADD, old, old, MOST_WORDS), status,
                "word 5000");
    for (size_t i = 0; i < MOST_WORDS; i++)
        CHECK_EQUAL(old[i], 7);
    CHECK_FAILS(dtl_accumulate(bad, DTL_UINT64, DTL_ADD, old, 2), status, "dtl_accumulate");
}

static void check_bad_words(const struct space *space)
{
    dtl_array *array = zeroed_array(SMALL_ARRAY + 4);
    dtl_gptr last = dtl_at(array, next_rank(), SMALL_ARRAY);
    check_refused(space, last, DTL_ERR_RANGE);
    check_refused(space, space_at(space, next_rank(), 4), DTL_ERR_INVALID);
    check_refused(space, DTL_GPTR_NULL, DTL_ERR_INVALID);
    CHECK_OK(dtl_free(array));
    check_refused(space, last, DTL_ERR_STALE);
    CHECK_SPACE(space, expected);
}

static void check_bad_arguments(dtl_gptr word)
{
    const uint64_t one = 1;
    CHECK_FAILS(dtl_atomic_batch(NULL, DTL_INT64, DTL_ADD, &one, NULL, 1), DTL_ERR_INVALID, "`at`");
    CHECK_FAILS(dtl_atomic_batch(&word, DTL_INT64, DTL_ADD, NULL, NULL, 1), DTL_ERR_INVALID,
                "`operands`");
    CHECK_FAILS(dtl_atomic_batch(&word, DTL_DOUBLE, DTL_OR, &one, NULL, 1), DTL_ERR_INVALID,
                "floating-point");
    CHECK_OK(dtl_atomic_batch(NULL, DTL_INT64, DTL_ADD, NULL, NULL, 0));
    CHECK_FAILS(dtl_accumulate(word, DTL_INT64, DTL_ADD, NULL, 1), DTL_ERR_INVALID, "`operands`");
    CHECK_FAILS(dtl_accumulate(word, DTL_INT64, DTL_LOAD, &one, 1), DTL_ERR_INVALID, "DTL_LOAD");
    CHECK_FAILS(dtl_accumulate(word, (dtl_type)9, DTL_ADD, &one, 1), DTL_ERR_INVALID, "no type");
    CHECK_FAILS(dtl_accumulate(word, DTL_INT64, DTL_ADD, &one, SIZE_MAX / 8 + 2), DTL_ERR_RANGE,
                "more than any region");
    CHECK_OK(dtl_accumulate(word, DTL_INT64, DTL_ADD, NULL, 0));
}

static void check_word_across_parts(void)
{
    static uint64_t memory[6];
    const uint64_t ones[] = {1, 1, 1};
    dtl_gptr own;
    CHECK_OK(dtl_registerv((struct iovec[]){{memory, 20}, {memory + 4, 12}}, 2, &own));
    dtl_gptr next = gptr_from_next(own);
    CHECK_FAILS(dtl_accumulate(next, DTL_UINT64, DTL_ADD, ones, 3), DTL_ERR_INVALID, "straddles");
    CHECK_FAILS(dtl_atomic_batch((dtl_gptr[]){next, dtl_gptr_add(next, 16)}, DTL_UINT64, DTL_ADD,
                                 ones, NULL, 2),
                DTL_ERR_INVALID, "straddles");
    CHECK_OK(dtl_barrier());
    CHECK_EQUAL(memory[0], 0);
    CHECK_OK(dtl_deregister(own));
}

int main(void)
{
    CHECK_FAILS(dtl_atomic_batch(NULL, DTL_INT64, DTL_ADD, NULL, NULL, 0), DTL_ERR_STATE,
                "running");
    test_start();
    for (enum space_kind kind = 0; kind < SPACE_KINDS; kind++) {
        struct space space = space_open(kind, BYTES);
        check_sizes(&space);
        if (kind == SPACE_ARRAY) {
            for (dtl_type type = DTL_INT32; type <= DTL_DOUBLE; type++)
                check_every_operation(&space, type);
            check_bad_arguments(space_at(&space, next_rank(), 0));
            check_bad_words(&space);
        }
        space_close(&space);
    }
    check_word_across_parts();
    return test_finish();
}
