/*
 * Threads fill a limited heap and free each other's blocks, while those that find it full empty
 * the others' caches. No block is ever given to two of them.
 * layouts: solo
 * env: DTL_HEAP_SIZE=4M
 * tags: threads
 */
#include "test/support/check.h"

#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 3, SLOTS = 64, STEPS = 100000, STEPS_A_REFUSAL = 20000, TOO_LARGE = 5 << 20 };

/* Each block holds its own address for as long as it is live. */
static void **_Atomic slots[SLOTS];

static void check_and_free(void **block)
{
    if (!block)
        return;
    CHECK(*block == block);
    *block = NULL;
    CHECK_OK(dtl_heap_free(block));
}

static void *trade_blocks(void *seed)
{
    for (int step = 1; step <= STEPS; step++) {
        void *block;
        if (step % STEPS_A_REFUSAL == 0)
            CHECK_FAILS(dtl_heap_alloc(TOO_LARGE, &block), DTL_ERR_NO_MEMORY, "DTL_HEAP_SIZE");
        CHECK_OK(dtl_heap_alloc(sizeof block + test_random(seed) % 1500, &block));
        CHECK(*(void **)block != block);
        *(void **)block = block;
        check_and_free(atomic_exchange(&slots[test_random(seed) % SLOTS], block));
    }
    return NULL;
}

int main(void)
{
    test_start();
    pthread_t threads[THREADS];
    uint64_t seeds[THREADS] = {1, 2, 3};
    for (int i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, trade_blocks, &seeds[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int slot = 0; slot < SLOTS; slot++)
        check_and_free(slots[slot]);
    return test_finish();
}
