/*
 * On a model of a network that pins, memory is on huge pages first, is registered in small steps
 * and is let go again, and committed small arrays share a created window.
 *
 * layouts: windows nodes mixed
 */
#include "test/pinning_model/pinning_model.h"
#include "test/support/job.h"
#include "test/support/usage.h"

#include <stdlib.h>

enum { ANY_WINDOW = PIN_CREATED | PIN_ATTACHED, BLOCKS = 9, SMALL_ARRAYS = 20 };

static size_t pinned_at_start;

static size_t pinned(void)
{
    return model_registered_bytes(ANY_WINDOW) - pinned_at_start;
}

static void either_kind_of_pinning_is_found(void)
{
    for (unsigned kinds = PIN_CREATED; kinds <= PIN_ATTACHED; kinds++) {
        model_pins(kinds);
        CHECK_OK(dtl_init());
        CHECK(dtl_registration_pins());
        CHECK_OK(dtl_finalize());
    }
    CHECK(!dtl_registration_pins());
    model_pins(world_rank() == 0 ? ANY_WINDOW : 0); /* one rank's finding is every rank's */
    CHECK_OK(dtl_init());
    CHECK(dtl_registration_pins());
    CHECK_OK(dtl_finalize());
    model_pins(ANY_WINDOW);
}

static void small_arrays_share_a_created_window(void)
{
    dtl_array *arrays[SMALL_ARRAYS];
    for (size_t i = 0; i < SMALL_ARRAYS; i++) {
        arrays[i] = patterned_array(SMALL_ARRAY);
        CHECK(model_has_registered(PIN_CREATED, dtl_data(arrays[i])));
        CHECK(!model_has_registered(PIN_ATTACHED, dtl_data(arrays[i])));
        CHECK_REMOTE(dtl_at(arrays[i], next_rank(), 0), SMALL_ARRAY, next_rank());
    }
    CHECK_EQUAL(dtl_counter_value(DTL_COUNT_WINDOWS), 1);
    CHECK(pinned() <= 8 * MIB);
    for (size_t i = 0; i < SMALL_ARRAYS; i++)
        CHECK_OK(dtl_free(arrays[i]));
}

static void one_rank_outgrows_its_shared_window(void)
{
    dtl_array *arrays[8];
    for (size_t i = 0; i < LENGTH(arrays); i++) {
        size_t bytes = dtl_rank() == 0 ? MIB : SMALL_ARRAY;
        arrays[i] = patterned_array(bytes);
        CHECK(model_has_registered(PIN_CREATED, dtl_data(arrays[i])));
        CHECK_REMOTE(dtl_at(arrays[i], 0, 0), MIB, 0);
        CHECK_REMOTE(dtl_at(arrays[i], dtl_size() - 1, 0), SMALL_ARRAY, dtl_size() - 1);
    }
    for (size_t i = 0; i < LENGTH(arrays); i++)
        CHECK_OK(dtl_free(arrays[i]));
}

static void heap_is_pinned_in_steps_and_let_go(size_t block_bytes)
{
    size_t before = pinned();
    void *blocks[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++) {
        dtl_gptr at;
        CHECK_OK(dtl_heap_alloc(block_bytes, &blocks[i]));
        pattern_fill(blocks[i], KIB, (int)i);
        CHECK_OK(dtl_gptr_of(blocks[i], &at));
        CHECK(model_has_registered(ANY_WINDOW, blocks[i]));
        CHECK(pinned() - before <= (i + 1) * block_bytes * 3 / 2);
        CHECK_REMOTE(gptr_from_next(at), KIB, (int)i);
    }
    CHECK_OK(dtl_barrier());
    size_t memory = usage_now().memory_bytes;
    for (size_t i = 0; i < BLOCKS; i++)
        CHECK_OK(dtl_heap_free(blocks[i]));
    model_check_pages_kept();
    CHECK_OK(dtl_barrier());
    CHECK_EQUAL(pinned(), before);
    dtl_gptr freed;
    CHECK_FAILS(dtl_gptr_of(blocks[0], &freed), DTL_ERR_INVALID, "not in this rank's heap");
    CHECK(usage_now().memory_bytes < memory - BLOCKS * block_bytes / 2);
}

static void eight_bytes_do_not_pin_a_large_block(void)
{
    void *block;
    CHECK_OK(dtl_heap_alloc(100 * MIB, &block));
    dtl_array *array = zeroed_array(8);
    CHECK(!model_has_registered(ANY_WINDOW, block));
    CHECK_OK(dtl_free(array));
    CHECK_OK(dtl_heap_free(block));
}

/* Each size has segments of its own, and a rank has 255. */
static void ever_larger_blocks_reuse_segments(void)
{
    void *blocks[16];
    for (size_t bytes = 8 * MIB; bytes < 60 * MIB; bytes += 2 * MIB) {
        for (size_t i = 0; i < LENGTH(blocks); i++)
            CHECK_OK(dtl_heap_alloc(bytes, &blocks[i]));
        for (size_t i = 0; i < LENGTH(blocks); i++)
            CHECK_OK(dtl_heap_free(blocks[i]));
    }
}

static void arrays_are_pinned_alone_and_on_huge_pages(void)
{
    size_t before = pinned();
    size_t faulted = model_faulted_bytes();
    dtl_array *touched, *committed, *published;
    dtl_gptr at;
    CHECK_OK(dtl_alloc_local(8 * MIB, NULL, &touched));
    CHECK_OK(dtl_touch(dtl_data(touched), 8 * MIB));
    CHECK_OK(dtl_alloc(8 * MIB, NULL, &committed));
    CHECK_OK(dtl_alloc_local(8 * MIB, NULL, &published));
    CHECK_OK(dtl_publish(published, &at));
    CHECK_EQUAL(pinned() - before, 16 * MIB);
    CHECK_EQUAL(model_faulted_bytes(), faulted);
    CHECK_EQUAL(array_info(committed).huge_bytes, array_info(touched).huge_bytes);
    CHECK_EQUAL(array_info(published).huge_bytes, array_info(touched).huge_bytes);
    CHECK_OK(dtl_free(published));
    CHECK_OK(dtl_free(committed));
    CHECK_OK(dtl_free(touched));
    CHECK_EQUAL(pinned(), before);
}

/* Open MPI allows 64 attachments. */
static void many_published_arrays_are_all_reached(void)
{
    static const dtl_alloc_options own_pages = {.pages = DTL_PAGES_SMALL};
    dtl_array *arrays[70];
    for (size_t i = 0; i < LENGTH(arrays); i++) {
        dtl_gptr at;
        CHECK_OK(dtl_alloc_local(SMALL_ARRAY, &own_pages, &arrays[i]));
        pattern_fill(dtl_data(arrays[i]), SMALL_ARRAY, (int)i);
        CHECK_OK(dtl_publish(arrays[i], &at));
        CHECK_REMOTE(gptr_from_next(at), SMALL_ARRAY, (int)i);
    }
    CHECK_OK(dtl_barrier());
    for (size_t i = 0; i < LENGTH(arrays); i++)
        CHECK_OK(dtl_free(arrays[i]));
}

static void fixed_heap_has_a_created_window(void)
{
    setenv("DTL_DYNAMIC_REGISTRATION", "off", 1);
    setenv("DTL_HEAP_SIZE", "16M", 1);
    CHECK_OK(dtl_init());
    dtl_array *array = patterned_array(LARGE_ARRAY);
    CHECK(model_has_registered(PIN_CREATED, dtl_data(array)));
    CHECK(!model_has_registered(PIN_ATTACHED, dtl_data(array)));
    CHECK_REMOTE(dtl_at(array, next_rank(), 0), LARGE_ARRAY, next_rank());
    CHECK_OK(dtl_finalize());
}

int main(void)
{
    test_start_mpi();
    either_kind_of_pinning_is_found();
    CHECK_OK(dtl_init());
    pinned_at_start = model_registered_bytes(ANY_WINDOW);
    eight_bytes_do_not_pin_a_large_block();
    small_arrays_share_a_created_window();
    ever_larger_blocks_reuse_segments();
    heap_is_pinned_in_steps_and_let_go(10 * MIB);
    heap_is_pinned_in_steps_and_let_go(10 * MIB); /* the same segments, attached again */
    heap_is_pinned_in_steps_and_let_go(8 * MIB);
    one_rank_outgrows_its_shared_window();
    arrays_are_pinned_alone_and_on_huge_pages();
    many_published_arrays_are_all_reached();
    CHECK_OK(dtl_finalize());
    fixed_heap_has_a_created_window();
    test_finish_mpi();
    return 0;
}
