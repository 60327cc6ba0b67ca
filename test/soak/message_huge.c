/*
 * A message of 2 GiB + 8 bytes, more than an int can count, arrives whole.
 *
 * layouts: node nodes
 * limit: 120
 */
#include "test/support/messages.h"

#define WORDS (((size_t)1 << 28) + 1)

/* It divides WORDS - 1, so the last word is marked. Marking few keeps the test short. */
#define WORDS_A_MARK ((size_t)1 << 22)

int main(void)
{
    test_start();
    if (dtl_rank() == 0) {
        void *buffer;
        CHECK_OK(dtl_get_buffer(WORDS * sizeof(uint64_t), 0, &buffer));
        for (size_t i = 0; i < WORDS; i += WORDS_A_MARK)
            ((uint64_t *)buffer)[i] = ~i;
        CHECK_OK(dtl_send(1, 0, buffer, WORDS * sizeof(uint64_t), 0));
        CHECK_OK(dtl_wait_taken(1, DTL_FOREVER));
    } else {
        dtl_message message;
        CHECK_OK(dtl_recv(0, 0, DTL_FOREVER, &message));
        CHECK_EQUAL(message.bytes, WORDS * sizeof(uint64_t));
        for (size_t i = 0; i < WORDS; i += WORDS_A_MARK)
            CHECK(((const uint64_t *)message.data)[i] == ~i);
        CHECK_OK(dtl_return_buffer(message.data));
    }
    return test_finish();
}
