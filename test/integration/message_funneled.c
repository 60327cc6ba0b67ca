/*
 * At MPI_THREAD_FUNNELED any thread exchanges messages within its node, and only the main one with
 * other nodes.
 *
 * layouts: solo crowd nodes
 * tags: threads
 */
#include "test/support/messages.h"

#include <pthread.h>

/* In a crowd this overfills the mailboxes, which these threads must then empty themselves. */
static void exchange_within_the_node(void)
{
    for (int rank = 0; rank < dtl_size(); rank++)
        for (int i = 0; i < UNRECEIVED_LIMIT && dtl_shares_memory(rank); i++)
            send_numbered(rank, 0, i % 2 ? TINY_BYTES : SMALL_BYTES, i);
    for (int rank = 0; rank < dtl_size(); rank++)
        for (int i = 0; i < UNRECEIVED_LIMIT && dtl_shares_memory(rank); i++)
            expect_numbered(rank, 0, i % 2 ? TINY_BYTES : SMALL_BYTES, i);
}

static void *run_side_thread(void *buffer)
{
    exchange_within_the_node();
    if (dtl_shares_memory(next_rank())) {
        CHECK_OK(dtl_wait_taken(next_rank(), DTL_FOREVER));
        return NULL;
    }
    dtl_message message;
    CHECK_FAILS(dtl_send(next_rank(), 1, buffer, LARGE_BYTES, 0), DTL_ERR_STATE, "main thread");
    CHECK_FAILS(dtl_recv(next_rank(), 1, 0, &message), DTL_ERR_STATE, "main thread");
    CHECK_FAILS(dtl_recv(DTL_ANY_RANK, 1, 0, &message), DTL_ERR_STATE, "main thread");
    CHECK_FAILS(dtl_wait_taken(next_rank(), 0), DTL_ERR_STATE, "main thread");
    return NULL;
}

int main(void)
{
    test_start_at(MPI_THREAD_FUNNELED);

    void *buffer = get_numbered(LARGE_BYTES, 1);
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, run_side_thread, buffer), 0);
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
    CHECK_OK(dtl_send(next_rank(), 1, buffer, LARGE_BYTES, 0));
    expect_numbered(previous_rank(), 1, LARGE_BYTES, 1);
    return test_finish();
}
