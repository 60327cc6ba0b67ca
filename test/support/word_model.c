#include "test/support/word_model.h"

#include "test/support/check.h"

#include <string.h>

union value {
    int32_t i32;
    uint32_t u32;
    int64_t i64;
    uint64_t u64;
    float f32;
    double f64;
};

size_t model_bytes(dtl_type type)
{
    return type == DTL_INT64 || type == DTL_UINT64 || type == DTL_DOUBLE ? 8 : 4;
}

bool model_allows(dtl_type type, dtl_op op)
{
    return (type != DTL_FLOAT && type != DTL_DOUBLE) ||
           (op != DTL_AND && op != DTL_OR && op != DTL_XOR);
}

void model_operands(dtl_type type, void *operands, size_t count, uint64_t *seed)
{
    for (size_t i = 0; i < count; i++) {
        union value value = {.u64 = test_random(seed)};
        if (type == DTL_FLOAT)
            value.f32 = (float)value.i32 / 1000;
        else if (type == DTL_DOUBLE)
            value.f64 = (double)value.i64 / 1000;
        memcpy((char *)operands + i * model_bytes(type), &value, model_bytes(type));
    }
}

static bool is_below(dtl_type type, union value a, union value b)
{
    const bool by_type[] = {
        [DTL_INT32] = a.i32 < b.i32,  [DTL_UINT32] = a.u32 < b.u32, [DTL_INT64] = a.i64 < b.i64,
        [DTL_UINT64] = a.u64 < b.u64, [DTL_FLOAT] = a.f32 < b.f32,  [DTL_DOUBLE] = a.f64 < b.f64};
    return by_type[type];
}

void model_atomic(void *word, dtl_type type, dtl_op op, const void *operand, void *old)
{
    union value a = {.u64 = 0};
    union value b = {.u64 = 0};
    memcpy(&a, word, model_bytes(type));
    memcpy(&b, operand, model_bytes(type));
    if (old)
        memcpy(old, &a, model_bytes(type));
    if (op == DTL_ADD && type == DTL_FLOAT)
        a.f32 += b.f32;
    else if (op == DTL_ADD && type == DTL_DOUBLE)
        a.f64 += b.f64;
    else if (op == DTL_ADD && model_bytes(type) == 4)
        a.u32 += b.u32;
    else if (op == DTL_ADD)
        a.u64 += b.u64;
    else if (op == DTL_AND)
        a.u64 &= b.u64;
    else if (op == DTL_OR)
        a.u64 |= b.u64;
    else if (op == DTL_XOR)
        a.u64 ^= b.u64;
    else if (op == DTL_SWAP || (op == DTL_MIN && is_below(type, b, a)) ||
             (op == DTL_MAX && is_below(type, a, b)))
        a = b;
    memcpy(word, &a, model_bytes(type));
}
