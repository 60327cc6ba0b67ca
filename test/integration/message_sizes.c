/*
 * Messages of every size arrive intact, at oneself too, and a received buffer can be changed and
 * sent on.
 *
 * layouts: solo node windows nodes mixed windowless
 */
#include "test/support/messages.h"

#include <limits.h>

enum { LAPS = 2 };

/* Every rank starts a buffer round the ring, and each stop rewrites it. */
static void pass_round(size_t bytes, int tag)
{
    void *buffer;
    CHECK_OK(dtl_get_buffer(bytes, 0, &buffer));
    for (int hop = 0; hop < LAPS * dtl_size(); hop++) {
        fill_numbered(buffer, bytes, hop * 16 + dtl_rank());
        CHECK_OK(dtl_send(next_rank(), tag, buffer, bytes, DTL_FOREVER));
        dtl_message message;
        CHECK_OK(dtl_recv(previous_rank(), tag, DTL_FOREVER, &message));
        CHECK_EQUAL(message.rank, previous_rank());
        CHECK_EQUAL(message.tag, tag);
        CHECK_EQUAL((uintptr_t)message.data % 64, 0);
        check_numbered(&message, bytes, hop * 16 + previous_rank());
        buffer = message.data;
    }
    CHECK_OK(dtl_return_buffer(buffer));
}

static void send_part_of_a_buffer(void)
{
    CHECK_OK(dtl_send(next_rank(), 1, get_numbered(LARGE_BYTES, 5), 100, 0));
    expect_numbered(previous_rank(), 1, 100, 5);
}

static void send_copies(void)
{
    static unsigned char data[LARGE_BYTES];
    fill_numbered(data, sizeof data, 6);
    CHECK_OK(dtl_send_copy(next_rank(), 2, data, sizeof data, DTL_FOREVER));
    fill_numbered(data, sizeof data, 7);
    CHECK_OK(dtl_send_copy(next_rank(), 2, NULL, 0, DTL_FOREVER));
    expect_numbered(previous_rank(), 2, sizeof data, 6);
    expect_numbered(previous_rank(), 2, 0, 0);
}

/* Only the buffer itself, and no copy, can bring back the address that it left from. */
static void bounce_without_a_copy(void)
{
    if (!dtl_shares_memory(0) || !dtl_shares_memory(dtl_size() - 1))
        return;
    void *buffer = get_numbered(SMALL_BYTES, 8);
    CHECK_OK(dtl_send(next_rank(), 3, buffer, SMALL_BYTES, 0));
    dtl_message message;
    CHECK_OK(dtl_recv(previous_rank(), 3, DTL_FOREVER, &message));
    CHECK_OK(dtl_send(previous_rank(), 4, message.data, SMALL_BYTES, 0));
    CHECK(expect_numbered(next_rank(), 4, SMALL_BYTES, 8).data == buffer);
}

int main(void)
{
    static const size_t sizes[] = {0, 1, 8, 40, 41, 64, 65, 321, 8192, 8193, 65536, (1 << 20) + 3};
    const size_t count = sizeof sizes / sizeof *sizes;
    test_start();
    for (size_t i = 0; i < count; i++)
        pass_round(sizes[i], i % 2 ? INT_MAX : 0);
    size_t messages = count * LAPS * (size_t)dtl_size();
    CHECK_EQUAL(dtl_counter_value(DTL_COUNT_MESSAGES_SENT), messages);
    CHECK_EQUAL(dtl_counter_value(DTL_COUNT_MESSAGES_RECEIVED), messages);
    send_part_of_a_buffer();
    send_copies();
    bounce_without_a_copy();
    return test_finish();
}
