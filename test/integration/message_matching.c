/*
 * A receive takes the oldest message that matches its rank and tag, with or without wildcards, and
 * leaves the others in order.
 *
 * layouts: solo node crowd nodes mixed
 */
#include "test/support/messages.h"

static size_t size_of(int number)
{
    static const size_t sizes[] = {TINY_BYTES, SMALL_BYTES, TINY_BYTES, TINY_BYTES, LARGE_BYTES};
    return sizes[number % 5];
}

static void mix_patterns(void)
{
    static const int tags[] = {5, 6, 5, 7, 6, 5, 7};
    for (int i = 0; i < 7; i++)
        send_numbered(next_rank(), tags[i], size_of(i), i);
    expect_numbered(previous_rank(), 7, size_of(3), 3);
    CHECK_EQUAL(expect_numbered(DTL_ANY_RANK, 6, size_of(1), 1).rank, previous_rank());
    CHECK_EQUAL(expect_numbered(previous_rank(), DTL_ANY_TAG, size_of(0), 0).tag, 5);
    expect_numbered(previous_rank(), 6, size_of(4), 4);
    expect_nothing(DTL_ANY_RANK, 6);
    if (dtl_size() > 1)
        expect_nothing(dtl_rank(), DTL_ANY_TAG);
    CHECK_EQUAL(expect_numbered(DTL_ANY_RANK, DTL_ANY_TAG, size_of(2), 2).tag, 5);
    expect_numbered(DTL_ANY_RANK, 7, size_of(6), 6);
    expect_numbered(previous_rank(), 5, size_of(5), 5);
    expect_nothing(DTL_ANY_RANK, DTL_ANY_TAG);
}

/* In a crowd this is more than a mailbox holds, so senders must empty their own as they wait. */
static void send_to_all_then_receive_backwards(void)
{
    for (int rank = 0; rank < dtl_size(); rank++)
        for (int tag = 0; tag < UNRECEIVED_LIMIT; tag++)
            send_numbered(rank, tag, size_of(tag), tag * 16 + dtl_rank());
    for (int rank = 0; rank < dtl_size(); rank++)
        for (int tag = UNRECEIVED_LIMIT - 1; tag >= 0; tag--)
            expect_numbered(rank, tag, size_of(tag), tag * 16 + rank);
    expect_nothing(DTL_ANY_RANK, DTL_ANY_TAG);
}

int main(void)
{
    test_start();
    mix_patterns();
    CHECK_OK(dtl_barrier());
    send_to_all_then_receive_backwards();
    return test_finish();
}
