#include "comm/base/word.h"
#include "comm/region/locate_cache.h"
#include "comm/rma/batch_remote.h"
#include "comm/transport/shm/shm.h"

enum { STRETCH_WORDS = 1024, PREFETCH_DISTANCE = 32, CACHE_COUNT = 32 };

SLOW_PATH static bool move_cache(struct mapped_cache *cache, dtl_gptr at, size_t bytes)
{
    return mapped_cache_seek(cache, at, bytes, ENTRY_CPU_ATOMICS) != NULL;
}

/* False unless the processor's atomic is all there is to do for every word. */
static bool map_words(const dtl_gptr *at, size_t count, size_t bytes, void **words)
{
    struct mapped_cache caches[CACHE_COUNT] = {
        0}; /* words hop between ranks, less between arrays */
    uintptr_t address_bits = 0;
    for (size_t i = 0; i < count; i++) {
        dtl_gptr word = at[i];
        struct mapped_cache *cache = &caches[(unsigned)gptr_rank(word) % CACHE_COUNT];
        if (unlikely(!range_holds(cache->start, cache->bytes, word, bytes)) &&
            !move_cache(cache, word, bytes))
            return false;
        words[i] = cache->data + (word.opaque[0] - cache->start.opaque[0]);
        address_bits |= (uintptr_t)words[i];
    }
    return (address_bits & (bytes - 1)) == 0;
}

static ALWAYS_INLINE void update_words(void *const *words, size_t count, dtl_type type, dtl_op op,
                                       const char *operands, char *old)
{
    for (size_t i = 0; i < min_size(count, PREFETCH_DISTANCE); i++)
        __builtin_prefetch(words[i], 1);
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count)
            __builtin_prefetch(words[i + PREFETCH_DISTANCE], 1);
        size_t place = i * word_bytes(type);
        word_update(words[i], type, op, op == DTL_LOAD ? NULL : operands + place,
                    old ? old + place : NULL);
    }
}

static void update_stretch(const struct batch *batch, size_t first, void *const *words,
                           size_t count)
{
    size_t place = first * word_bytes(batch->type);
    const char *operands = batch->op == DTL_LOAD ? NULL : batch->operands + place;
    char *old = batch->old ? batch->old + place : NULL;
    /* The shorter the loop, the more misses overlap; dtl_atomic favours the same two. */
    if (word_is_long(batch->type) && batch->op == DTL_ADD)
        update_words(words, count, DTL_UINT64, DTL_ADD, operands, old);
    else if (word_is_long(batch->type) && batch->op == DTL_XOR && !old)
        update_words(words, count, DTL_UINT64, DTL_XOR, operands, NULL);
    else
        update_words(words, count, batch->type, batch->op, operands, old);
    shm_count(count, count * word_bytes(batch->type));
}

static dtl_status apply(const struct batch *batch)
{
    void *words[STRETCH_WORDS];
    size_t bytes = word_bytes(batch->type);
    /* The first stretch is checked last, as it is mapped for its updates. */
    for (size_t first = STRETCH_WORDS; first < batch->count; first += STRETCH_WORDS)
        if (!map_words(batch->at + first, min_size(batch->count - first, STRETCH_WORDS), bytes,
                       words))
            return batch_apply_anywhere(batch);
    for (size_t first = 0; first < batch->count; first += STRETCH_WORDS) {
        size_t count = min_size(batch->count - first, STRETCH_WORDS);
        if (unlikely(!map_words(batch->at + first, count, bytes, words)))
            return first == 0
                       ? batch_apply_anywhere(batch)
                       : fail(DTL_ERR_STALE, "a region was freed during the batch; order the two");
        update_stretch(batch, first, words, count);
    }
    return DTL_OK;
}

dtl_status dtl_atomic_batch(const dtl_gptr *at, dtl_type type, dtl_op op, const void *operands,
                            void *old, size_t count)
{
    dtl_status status = world_check_running();
    if (status == DTL_OK)
        status = word_check(type, op);
    if (status == DTL_OK && count > 0 && (!at || (!operands && op != DTL_LOAD)))
        status = fail_null(at ? "operands" : "at");
    if (status == DTL_OK)
        status = apply(&(struct batch){at, type, op, operands, old, count});
    return report(__func__, status);
}
