/*
 * Every operation on every type gives what C gives, on a peer's word and on the caller's own, and
 * leaves the neighbouring words alone. The values tell signed from unsigned and 32 bits from 64.
 * layouts: solo node windows nodes windowless
 */
#include "test/support/region.h"

#include <string.h>

union word {
    int32_t int32;
    uint32_t uint32;
    int64_t int64;
    uint64_t uint64;
    float single;
    double real;
};

enum { WORD_OFFSET = 8, REGION_BYTES = 24 };

static size_t size_of(dtl_type type)
{
    return type == DTL_INT32 || type == DTL_UINT32 || type == DTL_FLOAT ? 4 : 8;
}

static union word word_of(dtl_type type, int64_t value)
{
    union word word = {.uint64 = 0};
    if (type == DTL_FLOAT)
        word.single = (float)value / 4;
    else if (type == DTL_DOUBLE)
        word.real = (double)value / 4;
    else if (size_of(type) == 4)
        word.uint32 = (uint32_t)value;
    else
        word.int64 = value;
    return word;
}

static bool less(dtl_type type, union word a, union word b)
{
    const bool answers[] = {
        [DTL_INT32] = a.int32 < b.int32,   [DTL_UINT32] = a.uint32 < b.uint32,
        [DTL_INT64] = a.int64 < b.int64,   [DTL_UINT64] = a.uint64 < b.uint64,
        [DTL_FLOAT] = a.single < b.single, [DTL_DOUBLE] = a.real < b.real,
    };
    return answers[type];
}

static union word sum(dtl_type type, union word a, union word b)
{
    if (type == DTL_FLOAT)
        a.single += b.single;
    else if (type == DTL_DOUBLE)
        a.real += b.real;
    else if (size_of(type) == 4)
        a.uint32 += b.uint32;
    else
        a.uint64 += b.uint64;
    return a;
}

static union word result_of(dtl_type type, dtl_op op, union word word, union word operand)
{
    const union word results[] = {
        [DTL_ADD] = sum(type, word, operand),
        [DTL_AND] = {.uint64 = word.uint64 & operand.uint64},
        [DTL_OR] = {.uint64 = word.uint64 | operand.uint64},
        [DTL_XOR] = {.uint64 = word.uint64 ^ operand.uint64},
        [DTL_MIN] = less(type, operand, word) ? operand : word,
        [DTL_MAX] = less(type, word, operand) ? operand : word,
        [DTL_SWAP] = operand,
        [DTL_LOAD] = word,
    };
    return results[op];
}

/* Each call's `old` checks the call before it, so no flush stands between them. */
static union word apply_all(dtl_gptr at, dtl_type type, union word word)
{
    static const int64_t operands[] = {6, -3, 0x500000009, 0x7fffffff};
    for (dtl_op op = DTL_ADD; op <= DTL_LOAD; op++) {
        if (type >= DTL_FLOAT && op >= DTL_AND && op <= DTL_XOR)
            continue;
        for (size_t i = 0; i < LENGTH(operands); i++) {
            union word operand = word_of(type, operands[(i + op) % LENGTH(operands)]);
            union word old = {.uint64 = 0};
            bool fetches = i % 2 == 0;
            CHECK_OK(
                dtl_atomic(at, type, op, op == DTL_LOAD ? NULL : &operand, fetches ? &old : NULL));
            if (fetches && old.uint64 != word.uint64)
                check_failed(__FILE__, __LINE__, "type %d, op %d, call %zu: old is %#lx, not %#lx",
                             type, op, i, old.uint64, word.uint64);
            word = result_of(type, op, word, operand);
        }
    }
    return word;
}

/* Both orders of a pair whose order depends on the sign. */
static void min_and_max(dtl_gptr at, dtl_type type)
{
    for (int i = 0; i < 4; i++) {
        dtl_op op = i < 2 ? DTL_MIN : DTL_MAX;
        union word word = word_of(type, i % 2 ? -2 : 5);
        union word operand = word_of(type, i % 2 ? 5 : -2);
        union word old = {.uint64 = 0};
        CHECK_OK(dtl_atomic(at, type, DTL_SWAP, &word, NULL));
        CHECK_OK(dtl_atomic(at, type, op, &operand, NULL));
        CHECK_OK(dtl_atomic(at, type, DTL_LOAD, NULL, &old));
        CHECK_EQUAL(old.uint64, result_of(type, op, word, operand).uint64);
    }
}

static void compare_and_swap(dtl_gptr at, dtl_type type, union word word)
{
    /* For floating point these are 0.0 and -0.0, which are equal but for their bits. */
    union word zero = {.uint64 = 0};
    union word sign_bit = zero;
    if (size_of(type) == 4)
        sign_bit.uint32 = (uint32_t)1 << 31;
    else
        sign_bit.uint64 = (uint64_t)1 << 63;

    union word old = zero;
    CHECK_OK(dtl_compare_swap(at, type, &word, &sign_bit, NULL));
    CHECK_OK(dtl_compare_swap(at, type, &zero, &word, &old));
    CHECK_EQUAL(old.uint64, sign_bit.uint64);
    CHECK_OK(dtl_compare_swap(at, type, &old, &zero, &old));
    CHECK_EQUAL(old.uint64, sign_bit.uint64);

    old = word; /* the operand and the result may be one variable */
    CHECK_OK(dtl_atomic(at, type, DTL_SWAP, &old, &old));
    CHECK_EQUAL(old.uint64, 0);
    CHECK_OK(dtl_atomic(at, type, DTL_LOAD, NULL, &old));
    CHECK_EQUAL(old.uint64, word.uint64);
}

static void check_type(dtl_gptr region, dtl_type type)
{
    char before[REGION_BYTES];
    char after[REGION_BYTES];
    CHECK_OK(dtl_get(before, region, REGION_BYTES));

    dtl_gptr at = dtl_gptr_add(region, WORD_OFFSET);
    min_and_max(at, type);
    union word word = word_of(type, 11);
    CHECK_OK(dtl_atomic(at, type, DTL_SWAP, &word, NULL));
    word = apply_all(at, type, word);
    compare_and_swap(at, type, word);

    memcpy(before + WORD_OFFSET, &word, size_of(type));
    CHECK_OK(dtl_get(after, region, REGION_BYTES));
    CHECK(memcmp(before, after, REGION_BYTES) == 0);
}

int main(void)
{
    test_start();
    for (enum region_kind kind = 0; kind < REGION_KINDS; kind++) {
        struct test_region region = test_region_open(kind, REGION_BYTES);
        /* One origin at a time: two that spin in MPI slow each other on a small machine. */
        for (dtl_type type = DTL_INT32; type <= DTL_DOUBLE && dtl_rank() == 0; type++) {
            check_type(region.next, type);
            check_type(region.own, type);
        }
        test_region_close(&region);
    }
    return test_finish();
}
