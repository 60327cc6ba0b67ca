/*
 * Bad arguments and buffers that the rank does not hold are refused, and change nothing.
 *
 * layouts: solo node nodes
 * env: DTL_MAX_TRANSFER_SIZE=1M
 */
#include "test/support/messages.h"

#include <math.h>
#include <sys/mman.h>

enum { LARGEST = 1 << 20 };

static void check_not_held(void *buffer)
{
    CHECK_FAILS(dtl_send(next_rank(), 0, buffer, 1, 0), DTL_ERR_INVALID, "not a buffer");
    CHECK_FAILS(dtl_return_buffer(buffer), DTL_ERR_INVALID, "not a buffer");
}

static void refuse_foreign_memory(void)
{
    void *block;
    CHECK_OK(dtl_heap_alloc(SMALL_BYTES, &block));
    char *held = get_numbered(SMALL_BYTES, 0);
    char *unreadable = mmap(NULL, 8192, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(unreadable != MAP_FAILED);
    check_not_held(block);
    check_not_held(&block);
    check_not_held(held + 64);
    check_not_held(unreadable + 4096);
    CHECK_FAILS(dtl_heap_free(held), DTL_ERR_INVALID, "heap block");
    CHECK_OK(dtl_return_buffer(held));
    CHECK_OK(dtl_heap_free(block));
    munmap(unreadable, 8192);
}

static void refuse_what_was_given_up(size_t bytes)
{
    void *buffer = get_numbered(bytes, 1);
    CHECK_OK(dtl_return_buffer(buffer));
    check_not_held(buffer);

    buffer = get_numbered(bytes, 2);
    CHECK_FAILS(dtl_send(next_rank(), 0, buffer, bytes + 1, 0), DTL_ERR_INVALID, "larger buffer");
    CHECK_OK(dtl_send(next_rank(), 0, buffer, bytes, 0));
    check_not_held(buffer);

    dtl_message message;
    CHECK_OK(dtl_recv(previous_rank(), 0, DTL_FOREVER, &message));
    check_numbered(&message, bytes, 2);
    CHECK_FAILS(dtl_send(0, 0, message.data, bytes + 1, 0), DTL_ERR_INVALID, "larger buffer");
    CHECK_OK(dtl_return_buffer(message.data));
    check_not_held(message.data);
}

static void refuse_bad_arguments(void)
{
    void *buffer = get_numbered(LARGEST, 3);
    CHECK_FAILS(dtl_send(dtl_size(), 0, buffer, 1, 0), DTL_ERR_INVALID, "does not exist");
    CHECK_FAILS(dtl_send(DTL_ANY_RANK, 0, buffer, 1, 0), DTL_ERR_INVALID, "does not exist");
    CHECK_FAILS(dtl_send(0, DTL_ANY_TAG, buffer, 1, 0), DTL_ERR_INVALID, "tag");
    CHECK_FAILS(dtl_send(0, 0, buffer, 1, -1), DTL_ERR_INVALID, "timeout");
    CHECK_FAILS(dtl_send(0, 0, NULL, 0, 0), DTL_ERR_INVALID, "`buffer` is NULL");
    CHECK_FAILS(dtl_send(0, 0, buffer, LARGEST + 1, 0), DTL_ERR_TOO_LARGE, "DTL_MAX_TRANSFER_SIZE");
    CHECK_FAILS(dtl_send_copy(0, 0, buffer, SIZE_MAX, 0), DTL_ERR_TOO_LARGE,
                "DTL_MAX_TRANSFER_SIZE");
    CHECK_FAILS(dtl_send_copy(0, 0, NULL, 1, 0), DTL_ERR_INVALID, "`data` is NULL");
    CHECK_FAILS(dtl_return_buffer(NULL), DTL_ERR_INVALID, "`buffer` is NULL");
    CHECK_FAILS(dtl_wait_taken(DTL_ANY_RANK, 0), DTL_ERR_INVALID, "does not exist");
    CHECK_FAILS(dtl_wait_taken(0, NAN), DTL_ERR_INVALID, "timeout");

    dtl_message message;
    CHECK_FAILS(dtl_recv(-2, 0, 0, &message), DTL_ERR_INVALID, "does not exist");
    CHECK_FAILS(dtl_recv(0, -2, 0, &message), DTL_ERR_INVALID, "tag");
    CHECK_FAILS(dtl_recv(0, 0, NAN, &message), DTL_ERR_INVALID, "timeout");
    CHECK_FAILS(dtl_recv(0, 0, 0, NULL), DTL_ERR_INVALID, "`message` is NULL");

    void *none = &message;
    CHECK_FAILS(dtl_get_buffer(LARGEST + 1, 0, &none), DTL_ERR_TOO_LARGE, "DTL_MAX_TRANSFER_SIZE");
    CHECK(none == NULL);
    CHECK_FAILS(dtl_get_buffer(1, -1, &none), DTL_ERR_INVALID, "timeout");
    CHECK_FAILS(dtl_get_buffer(1, 0, NULL), DTL_ERR_INVALID, "`buffer` is NULL");

    CHECK_OK(dtl_send(next_rank(), 0, buffer, LARGEST, 0));
    expect_numbered(DTL_ANY_RANK, DTL_ANY_TAG, LARGEST, 3);
}

static void refuse_while_stopped(void)
{
    void *buffer = &buffer;
    dtl_message message;
    CHECK_FAILS(dtl_return_buffer(buffer), DTL_ERR_STATE, "not running");
    CHECK_FAILS(dtl_send(0, 0, buffer, 1, 0), DTL_ERR_STATE, "not running");
    CHECK_FAILS(dtl_send_copy(0, 0, "", 1, 0), DTL_ERR_STATE, "not running");
    CHECK_FAILS(dtl_wait_taken(0, 0), DTL_ERR_STATE, "not running");
    CHECK_FAILS(dtl_recv(DTL_ANY_RANK, 0, 0, &message), DTL_ERR_STATE, "not running");
    CHECK_FAILS(dtl_get_buffer(1, 0, &buffer), DTL_ERR_STATE, "not running");
}

int main(void)
{
    refuse_while_stopped();
    test_start();
    refuse_foreign_memory();
    refuse_what_was_given_up(TINY_BYTES);
    refuse_what_was_given_up(SMALL_BYTES);
    refuse_what_was_given_up(LARGE_BYTES);
    refuse_bad_arguments();
    CHECK_OK(dtl_barrier());
    expect_nothing(DTL_ANY_RANK, DTL_ANY_TAG);
    CHECK_OK(dtl_finalize());
    refuse_while_stopped();
    test_finish_mpi();
    return 0;
}
