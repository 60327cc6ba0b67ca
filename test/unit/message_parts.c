/* The map, the mailbox and the tags that messages are built on. */
#include "comm/message/mailbox.h"
#include "comm/message/outbox.h"
#include "util/backoff.h"
#include "util/hash.h"
#include "util/hash_map.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { SENDERS = 3, MESSAGES_EACH = 20 * MAILBOX_SLOTS };

static struct mailbox mailbox;

static void a_map_agrees_with_an_array(void **state)
{
    (void)state;
    enum { KEYS = 250 };
    uint64_t model[KEYS] = {0};
    struct hash_map map = {0};
    for (uint64_t step = 1; step < 200000; step++) {
        uint64_t at = hash_mix(step) % KEYS;
        struct hash_map_entry *entry = hash_map_find(&map, at + 1);
        assert_int_equal(entry ? entry->value : 0, model[at]);
        model[at] = entry ? 0 : step;
        if (entry) {
            hash_map_remove(&map, entry);
        } else {
            assert_int_equal(hash_map_reserve(&map, 1), DTL_OK);
            hash_map_insert(&map, at + 1, step);
        }
    }
    assert_true(map.capacity <= 512);
    hash_map_clear(&map);
}

static void a_full_mailbox_refuses_and_overwrites_nothing(void **state)
{
    (void)state;
    for (int tag = 0; tag < MAILBOX_SLOTS; tag++)
        assert_true(mailbox_push(&mailbox, &(struct envelope){.tag = tag}));
    const struct envelope last = {.tag = MAILBOX_SLOTS};
    assert_false(mailbox_push(&mailbox, &last));
    for (int tag = 0; tag <= MAILBOX_SLOTS; tag++) {
        assert_int_equal(mailbox_peek(&mailbox, 0)->tag, tag);
        mailbox_pop(&mailbox);
        if (tag == 0)
            assert_true(mailbox_push(&mailbox, &last));
    }
    assert_null(mailbox_peek(&mailbox, 0));
}

static void *push_all(void *sender)
{
    for (int tag = 0; tag < MESSAGES_EACH; tag++)
        while (!mailbox_push(&mailbox, &(struct envelope){.sender = *(int *)sender, .tag = tag}))
            backoff_sleep(1e-5);
    return NULL;
}

static void racing_senders_each_keep_their_order(void **state)
{
    (void)state;
    pthread_t threads[SENDERS];
    int senders[SENDERS];
    int expected[SENDERS] = {0};
    for (int i = 0; i < SENDERS; i++) {
        senders[i] = i;
        assert_int_equal(pthread_create(&threads[i], NULL, push_all, &senders[i]), 0);
    }
    for (int i = 0; i < SENDERS * MESSAGES_EACH; i++) {
        const struct envelope *envelope;
        while (!(envelope = mailbox_peek(&mailbox, 0)))
            backoff_sleep(1e-5);
        assert_int_equal(envelope->tag, expected[envelope->sender]++);
        mailbox_pop(&mailbox);
    }
    for (int i = 0; i < SENDERS; i++)
        pthread_join(threads[i], NULL);
    assert_null(mailbox_peek(&mailbox, 0));
}

static void payload_tags_stay_within_what_every_mpi_allows(void **state)
{
    (void)state;
    int tag;
    for (int expected = 0; expected <= 32767; expected++) {
        assert_true(outbox_take_tag(&tag));
        assert_int_equal(tag, expected);
    }
    assert_false(outbox_take_tag(&tag));
    outbox_return_tag(1234);
    assert_true(outbox_take_tag(&tag));
    assert_int_equal(tag, 1234);
    assert_false(outbox_take_tag(&tag));
    outbox_stop();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_an_array),
        cmocka_unit_test(a_full_mailbox_refuses_and_overwrites_nothing),
        cmocka_unit_test(racing_senders_each_keep_their_order),
        cmocka_unit_test(payload_tags_stay_within_what_every_mpi_allows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
