/*
 * An idle rank takes nothing from the heap, buffers are reused, and a full heap holds a sender
 * back until buffers come home.
 *
 * layouts: node nodes
 * env: DTL_HEAP_SIZE=32M
 */
#include "test/support/messages.h"

#define MIB ((size_t)1 << 20)

static size_t heap_used(void)
{
    dtl_heap_info info;
    CHECK_OK(dtl_query_heap(&info));
    return info.used_bytes;
}

static void reuse_buffers(void)
{
    enum { BYTES = 256 * 1024 };
    for (int i = 0; i < 100; i++) {
        dtl_message message;
        CHECK_OK(dtl_get_buffer(BYTES, 0, &message.data));
        CHECK_OK(dtl_send(next_rank(), 0, message.data, BYTES, 0));
        CHECK_OK(dtl_recv(previous_rank(), 0, DTL_FOREVER, &message));
        CHECK_OK(dtl_return_buffer(message.data));
    }
    CHECK(heap_used() <= 8 * BYTES);
    CHECK_OK(dtl_barrier());
}

/* No buffer is on its way home, or none would help, so waiting would be for ever. */
static void fail_at_once(void)
{
    void *held;
    void *more;
    CHECK_OK(dtl_get_buffer(16 * MIB, DTL_FOREVER, &held));
    CHECK_FAILS(dtl_get_buffer(16 * MIB, DTL_FOREVER, &more), DTL_ERR_NO_MEMORY, "DTL_HEAP_SIZE");
    CHECK_OK(dtl_send(dtl_rank(), 1, held, 16 * MIB, 0));
    CHECK_FAILS(dtl_get_buffer(32 * MIB, DTL_FOREVER, &more), DTL_ERR_NO_MEMORY, "DTL_HEAP_SIZE");
    dtl_message message;
    CHECK_OK(dtl_recv(dtl_rank(), 1, 0, &message));
    CHECK_OK(dtl_return_buffer(message.data));
}

static void wait_for_room(void)
{
    void *buffer = NULL;
    if (dtl_rank() == 0) {
        send_numbered(1, 2, 16 * MIB, 2);
        CHECK_FAILS(dtl_get_buffer(16 * MIB, 0.005, &buffer), DTL_ERR_TIMEOUT, "heap is full");
    }
    CHECK_OK(dtl_barrier());
    if (dtl_rank() == 0) {
        CHECK_OK(dtl_get_buffer(16 * MIB, DTL_FOREVER, &buffer));
        CHECK_OK(dtl_return_buffer(buffer));
        return;
    }
    /* Between nodes the receiver needs room too, and without it the message stays. */
    if (!dtl_shares_memory(0)) {
        dtl_message message;
        CHECK_OK(dtl_heap_alloc(20 * MIB, &buffer));
        CHECK_FAILS(dtl_recv(0, 2, DTL_FOREVER, &message), DTL_ERR_NO_MEMORY, "DTL_HEAP_SIZE");
        CHECK_OK(dtl_heap_free(buffer));
    }
    expect_numbered(0, 2, 16 * MIB, 2);
}

/* A receive that timed out keeps its buffer, which only another receive can release. */
static void fail_beside_an_unfinished_receive(void)
{
    dtl_message message;
    dtl_status status = DTL_ERR_TIMEOUT;
    CHECK_OK(dtl_barrier());
    if (dtl_shares_memory(next_rank()))
        return;
    if (dtl_rank() == 0) {
        send_numbered(1, 3, 16 * MIB, 3);
        CHECK_OK(dtl_wait_taken(1, DTL_FOREVER));
        return;
    }
    while (status == DTL_ERR_TIMEOUT && heap_used() < 16 * MIB)
        status = dtl_recv(0, 3, 0, &message);
    void *more;
    CHECK_FAILS(dtl_get_buffer(16 * MIB, 10, &more), DTL_ERR_NO_MEMORY, "DTL_HEAP_SIZE");
    if (status == DTL_ERR_TIMEOUT)
        status = dtl_recv(0, 3, DTL_FOREVER, &message);
    CHECK_OK(status);
    check_numbered(&message, 16 * MIB, 3);
    CHECK_OK(dtl_return_buffer(message.data));
}

static void leave_the_heap_to_the_program(void)
{
    void *buffers[16];
    for (int i = 0; i < 16; i++)
        CHECK_OK(dtl_get_buffer(MIB, 0, &buffers[i]));
    for (int i = 0; i < 16; i++)
        CHECK_OK(dtl_return_buffer(buffers[i]));
    CHECK(heap_used() <= 6 * MIB);
}

int main(void)
{
    test_start();
    expect_nothing(DTL_ANY_RANK, DTL_ANY_TAG);
    CHECK_EQUAL(heap_used(), 0);
    CHECK_OK(dtl_barrier());
    reuse_buffers();
    fail_at_once();
    wait_for_room();
    leave_the_heap_to_the_program();
    fail_beside_an_unfinished_receive();
    return test_finish();
}
