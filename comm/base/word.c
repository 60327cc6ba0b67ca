#include "comm/base/word.h"

dtl_status word_check(dtl_type type, dtl_op op)
{
    if (word_supports(type, op))
        return DTL_OK;
    if ((unsigned)type > DTL_DOUBLE)
        return fail(DTL_ERR_INVALID, "%d is no type; pass a dtl_type such as DTL_INT64", (int)type);
    if ((unsigned)op > DTL_LOAD)
        return fail(DTL_ERR_INVALID, "%d is no operation; pass a dtl_op such as DTL_ADD", (int)op);
    return fail(DTL_ERR_INVALID, "DTL_AND, DTL_OR and DTL_XOR take no floating-point type; pass "
                                 "the integer type of the same size");
}

static bool is_less(dtl_type type, union word a, union word b)
{
    switch (type) {
    case DTL_INT32:
        return a.i32 < b.i32;
    case DTL_UINT32:
        return a.u32 < b.u32;
    case DTL_INT64:
        return a.i64 < b.i64;
    case DTL_UINT64:
        return a.u64 < b.u64;
    case DTL_FLOAT:
        return a.f32 < b.f32;
    default:
        return a.f64 < b.f64;
    }
}

static union word sum(dtl_type type, union word a, union word b)
{
    if (type == DTL_FLOAT)
        a.f32 += b.f32;
    else if (type == DTL_DOUBLE)
        a.f64 += b.f64;
    else if (word_bytes(type) == 4)
        a.u32 += b.u32;
    else
        a.u64 += b.u64;
    return a;
}

union word word_combine(dtl_type type, dtl_op op, union word value, union word operand)
{
    switch (op) {
    case DTL_ADD:
        return sum(type, value, operand);
    case DTL_AND:
        return (union word){.u64 = value.u64 & operand.u64};
    case DTL_OR:
        return (union word){.u64 = value.u64 | operand.u64};
    case DTL_XOR:
        return (union word){.u64 = value.u64 ^ operand.u64};
    case DTL_MIN:
        return is_less(type, operand, value) ? operand : value;
    case DTL_MAX:
        return is_less(type, value, operand) ? operand : value;
    case DTL_SWAP:
        return operand;
    default:
        return value;
    }
}

union word word_update_by_loop(void *at, dtl_type type, dtl_op op, union word operand)
{
    union word seen = word_load(at, type);
    for (;;) {
        union word expected = seen;
        union word desired = word_combine(type, op, expected, operand);
        word_compare_swap(at, type, &expected, &desired, &seen);
        if (seen.u64 == expected.u64)
            return seen;
    }
}
