/*
 * Messages of every size arrive intact, at oneself too, and a received buffer can be changed and
 * sent on.
 *
 * layouts: solo node windows nodes mixed relay
 */
#include "test/support/check.h"

#include <limits.h>

enum { LAPS = 2 };

static void fill(unsigned char *data, size_t bytes, unsigned seed)
{
    for (size_t i = 0; i < bytes; i++)
        data[i] = (unsigned char)(i * 7 + i / 251 + seed);
}

static void check_contents(const dtl_message *message, unsigned seed)
{
    const unsigned char *data = message->data;
    CHECK((uintptr_t)data % 64 == 0);
    for (size_t i = 0; i < message->bytes; i++)
        CHECK(data[i] == (unsigned char)(i * 7 + i / 251 + seed));
}

/* Every rank starts a buffer round the ring, and each stop rewrites it. */
static void pass_round(size_t bytes, int tag)
{
    int next = (dtl_rank() + 1) % dtl_size();
    int previous = (dtl_rank() + dtl_size() - 1) % dtl_size();
    void *buffer;
    CHECK_OK(dtl_get_buffer(bytes, 0, &buffer));
    for (int hop = 0; hop < LAPS * dtl_size(); hop++) {
        fill(buffer, bytes, (unsigned)(hop * 16 + dtl_rank()));
        CHECK_OK(dtl_send(next, tag, buffer, bytes, DTL_FOREVER));
        dtl_message message;
        CHECK_OK(dtl_recv(previous, tag, DTL_FOREVER, &message));
        CHECK_EQUAL(message.bytes, bytes);
        CHECK_EQUAL(message.rank, previous);
        CHECK_EQUAL(message.tag, tag);
        check_contents(&message, (unsigned)(hop * 16 + previous));
        buffer = message.data;
    }
    CHECK_OK(dtl_return_buffer(buffer));
}

static void send_part_of_a_buffer(void)
{
    void *buffer;
    CHECK_OK(dtl_get_buffer(100000, 0, &buffer));
    fill(buffer, 100, 5);
    CHECK_OK(dtl_send(dtl_rank(), 1, buffer, 100, 0));
    dtl_message message;
    CHECK_OK(dtl_recv(dtl_rank(), 1, 0, &message));
    CHECK(message.data == buffer);
    CHECK_EQUAL(message.bytes, 100);
    check_contents(&message, 5);
    CHECK_OK(dtl_return_buffer(message.data));
}

int main(void)
{
    static const size_t sizes[] = {0, 1, 8, 40, 41, 64, 65, 321, 8192, 8193, 65536, (1 << 20) + 3};
    const size_t count = sizeof sizes / sizeof *sizes;
    test_start();
    for (size_t i = 0; i < count; i++)
        pass_round(sizes[i], i % 2 ? INT_MAX : 0);
    send_part_of_a_buffer();
    size_t messages = count * LAPS * (size_t)dtl_size() + 1;
    CHECK_EQUAL(dtl_counter_value(DTL_COUNT_MESSAGES_SENT), messages);
    CHECK_EQUAL(dtl_counter_value(DTL_COUNT_MESSAGES_RECEIVED), messages);
    return test_finish();
}
