/*
 * A sender that outruns its receiver is held back, loses nothing by timing out, and can learn that
 * its messages were taken. Rank 0 sends and the last rank receives.
 *
 * layouts: solo node windows nodes windowless
 */
#include "test/support/messages.h"

#include <pthread.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define SHORT_WAIT 0.005

static int receiver;

static int sends(void)
{
    return dtl_rank() == 0;
}

static int receives(void)
{
    return dtl_rank() == receiver;
}

static dtl_status send_untouched(size_t bytes, double timeout)
{
    void *buffer;
    CHECK_OK(dtl_get_buffer(bytes, 0, &buffer));
    dtl_status status = dtl_send(receiver, 0, buffer, bytes, timeout);
    if (status != DTL_OK)
        CHECK_OK(dtl_return_buffer(buffer));
    return status;
}

static void hold_back_by_count(void)
{
    void *refused = NULL;
    if (sends()) {
        for (int i = 0; i < UNRECEIVED_LIMIT; i++)
            CHECK_OK(dtl_send(receiver, 0, get_numbered(TINY_BYTES, i), TINY_BYTES, 0));
        refused = get_numbered(LARGE_BYTES, UNRECEIVED_LIMIT);
        CHECK_FAILS(dtl_send(receiver, 0, refused, LARGE_BYTES, 0), DTL_ERR_TIMEOUT, "receiver");
        CHECK_FAILS(dtl_send_copy(receiver, 0, "", 1, SHORT_WAIT), DTL_ERR_TIMEOUT, "receiver");
        CHECK_EQUAL(dtl_counter_value(DTL_COUNT_MESSAGES_SENT), UNRECEIVED_LIMIT);
    }
    CHECK_OK(dtl_barrier());
    if (receives())
        expect_numbered(0, 0, TINY_BYTES, 0);
    if (sends()) /* one message taken is credit for one more */
        CHECK_OK(dtl_send(receiver, 0, refused, LARGE_BYTES, DTL_FOREVER));
    CHECK_OK(dtl_barrier());
    if (receives()) {
        for (int i = 1; i < UNRECEIVED_LIMIT; i++)
            expect_numbered(0, 0, TINY_BYTES, i);
        expect_numbered(0, 0, LARGE_BYTES, UNRECEIVED_LIMIT);
        expect_nothing(0, DTL_ANY_TAG);
    }
    CHECK_OK(dtl_barrier());
}

static void hold_back_by_size(size_t bytes, int accepted)
{
    if (sends()) {
        CHECK_OK(dtl_wait_taken(receiver, DTL_FOREVER));
        for (int i = 0; i < accepted; i++)
            CHECK_OK(send_untouched(bytes, 0));
        CHECK_EQUAL(send_untouched(bytes, SHORT_WAIT), DTL_ERR_TIMEOUT);
    }
    CHECK_OK(dtl_barrier());
    for (int i = 0; i < accepted && receives(); i++) {
        dtl_message message;
        CHECK_OK(dtl_recv(0, 0, DTL_FOREVER, &message));
        CHECK_OK(dtl_return_buffer(message.data));
    }
}

static void wait_for_the_oldest(void)
{
    if (sends()) {
        send_numbered(receiver, 1, TINY_BYTES, 1);
        send_numbered(receiver, 2, LARGE_BYTES, 2);
    }
    if (receives())
        expect_numbered(0, 2, LARGE_BYTES, 2);
    CHECK_OK(dtl_barrier());
    if (sends())
        CHECK_FAILS(dtl_wait_taken(receiver, SHORT_WAIT), DTL_ERR_TIMEOUT, "receiver");
    CHECK_OK(dtl_barrier());
    if (receives())
        expect_numbered(0, 1, TINY_BYTES, 1);
    if (sends())
        CHECK_OK(dtl_wait_taken(receiver, DTL_FOREVER));
}

static void *wait_in_vain(void *unused)
{
    CHECK_FAILS(dtl_wait_taken(dtl_rank(), 10 * SHORT_WAIT), DTL_ERR_TIMEOUT, "receiver");
    return unused;
}

/* As many are taken as the waiter saw sent, but not the one that it waits for. */
static void ignore_later_messages(void)
{
    send_numbered(dtl_rank(), 5, TINY_BYTES, 5);
    pthread_t waiter;
    CHECK_EQUAL(pthread_create(&waiter, NULL, wait_in_vain, NULL), 0);
    usleep(10000);
    send_numbered(dtl_rank(), 6, TINY_BYTES, 6);
    expect_numbered(dtl_rank(), 6, TINY_BYTES, 6);
    CHECK_EQUAL(pthread_join(waiter, NULL), 0);
    expect_numbered(dtl_rank(), 5, TINY_BYTES, 5);
}

/* The sender asks only when the receiver has left DTL, not to come back until it has an answer. */
static void learn_from_a_receiver_outside_dtl(void)
{
    if (sends())
        send_numbered(receiver, 3, TINY_BYTES, 3);
    if (receives())
        expect_numbered(0, 3, TINY_BYTES, 3);
    MPI_Barrier(MPI_COMM_WORLD);
    if (sends())
        CHECK_OK(dtl_wait_taken(receiver, DTL_FOREVER));
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Between nodes most of these polls time out in the middle of the transfer. */
static void poll_for_large_messages(void)
{
    enum { COUNT = 3 };
    for (int i = 0; i < COUNT && sends(); i++)
        send_numbered(receiver, 4, 2 * MIB, i);
    for (int i = 0; i < COUNT && receives(); i++) {
        dtl_message message;
        dtl_status status;
        while ((status = dtl_recv(0, 4, 0, &message)) == DTL_ERR_TIMEOUT)
            continue;
        CHECK_OK(status);
        check_numbered(&message, 2 * MIB, i);
        CHECK_OK(dtl_return_buffer(message.data));
    }
    expect_nothing(DTL_ANY_RANK, DTL_ANY_TAG);
}

int main(void)
{
    test_start();
    receiver = dtl_size() - 1;
    CHECK_OK(dtl_wait_taken(receiver, 0));
    hold_back_by_count();
    hold_back_by_size(4 * MIB, 16);
    hold_back_by_size(24 * MIB, 4);
    wait_for_the_oldest();
    learn_from_a_receiver_outside_dtl();
    poll_for_large_messages();
    if (test_threads_allowed())
        ignore_later_messages();
    return test_finish();
}
