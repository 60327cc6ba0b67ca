#include "comm/transport/shm/shm.h"

#include "comm/base/word.h"
#include "comm/transport/transport.h"

static dtl_status shm_put(const struct target *to, const void *from, struct requests *requests)
{
    (void)requests;
    shm_count(1, to->bytes);
    shm_copy(to->mapped, from, to->bytes);
    return DTL_OK;
}

static dtl_status shm_get(void *to, const struct target *from, struct requests *requests)
{
    (void)requests;
    shm_count(1, from->bytes);
    shm_copy(to, from->mapped, from->bytes);
    return DTL_OK;
}

static dtl_status shm_atomic(const struct target *at, dtl_type type, dtl_op op, const void *operand,
                             void *old)
{
    shm_count(1, at->bytes);
    word_update(at->mapped, type, op, operand, old);
    return DTL_OK;
}

static dtl_status shm_compare_swap(const struct target *at, dtl_type type, const void *expected,
                                   const void *desired, void *old)
{
    shm_count(1, at->bytes);
    word_compare_swap(at->mapped, type, expected, desired, old);
    return DTL_OK;
}

const struct transport shm_transport = {
    .put = shm_put,
    .get = shm_get,
    .atomic = shm_atomic,
    .compare_swap = shm_compare_swap,
};
