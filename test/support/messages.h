/* Messages that carry a number, spread over their whole length so that any damage shows. */
#ifndef TEST_SUPPORT_MESSAGES_H
#define TEST_SUPPORT_MESSAGES_H

#include "test/support/check.h"

/* The limits in docs/messages.md, and a size for each way that a payload can travel. */
enum {
    UNRECEIVED_LIMIT = 1024,
    TINY_BYTES = 8,
    SMALL_BYTES = 1000,
    LARGE_BYTES = 20000,
};

static inline unsigned char numbered_byte(uint64_t number, size_t at)
{
    return (unsigned char)((number >> at % 8 * 8) + at / 8 + at / 2048);
}

static inline void fill_numbered(void *data, size_t bytes, uint64_t number)
{
    for (size_t at = 0; at < bytes; at++)
        ((unsigned char *)data)[at] = numbered_byte(number, at);
}

static inline void check_numbered(const dtl_message *message, size_t bytes, uint64_t number)
{
    CHECK_EQUAL(message->bytes, bytes);
    for (size_t at = 0; at < bytes; at++)
        CHECK(((const unsigned char *)message->data)[at] == numbered_byte(number, at));
}

static inline void *get_numbered(size_t bytes, uint64_t number)
{
    void *buffer;
    CHECK_OK(dtl_get_buffer(bytes, DTL_FOREVER, &buffer));
    fill_numbered(buffer, bytes, number);
    return buffer;
}

static inline void send_numbered(int rank, int tag, size_t bytes, uint64_t number)
{
    CHECK_OK(dtl_send(rank, tag, get_numbered(bytes, number), bytes, DTL_FOREVER));
}

/* The data of the result has been returned. */
static inline dtl_message expect_numbered(int rank, int tag, size_t bytes, uint64_t number)
{
    dtl_message message;
    CHECK_OK(dtl_recv(rank, tag, DTL_FOREVER, &message));
    check_numbered(&message, bytes, number);
    CHECK_OK(dtl_return_buffer(message.data));
    return message;
}

static inline void expect_nothing(int rank, int tag)
{
    dtl_message message = {.tag = -7};
    CHECK_FAILS(dtl_recv(rank, tag, 0, &message), DTL_ERR_TIMEOUT, "a message");
    CHECK_EQUAL(message.tag, -7);
}

static inline int next_rank(void)
{
    return (dtl_rank() + 1) % dtl_size();
}

static inline int previous_rank(void)
{
    return (dtl_rank() + dtl_size() - 1) % dtl_size();
}

#endif
