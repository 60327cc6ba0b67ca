/*
 * A signal follows its data and needs no further call; waits compare as C does, and time out.
 * MPI's puts are held back here until a flush asks for them.
 * layouts: solo node crowd windows nodes mixed windowless
 */
#include "test/late_puts/late_puts.h"
#include "test/support/space.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DATA_BYTES (256 * KIB)
#define PATIENCE 30.0

static unsigned char source[DATA_BYTES];

/* A token goes round the ring, so a rank has read one lap's data before the next is put. */
static void check_ring(const struct space *data, const struct space *signals, dtl_op op)
{
    const size_t sizes[] = {0, 8, 300, DATA_BYTES};
    uint64_t *signal = space_local(signals, op == DTL_ADD ? 0 : 8);
    for (uint64_t lap = 1; lap <= LENGTH(sizes); lap++) {
        size_t bytes = sizes[lap - 1];
        pattern_fill(source, bytes, (int)(lap + op));
        for (int step = 0; step < 2; step++) {
            if ((step == 0) == (dtl_rank() == 0)) {
                CHECK_OK(dtl_put_signal(space_at(data, next_rank(), 0), source, bytes,
                                        space_at(signals, next_rank(), op == DTL_ADD ? 0 : 8), op,
                                        op == DTL_ADD ? 1 : lap));
                continue;
            }
            CHECK_OK(dtl_wait_until(signal, DTL_UINT64, DTL_EQ, &lap, PATIENCE, NULL));
            for (size_t i = bytes; i-- > 0;)
                CHECK_EQUAL(*(unsigned char *)space_local(data, i), source[i]);
        }
    }
    CHECK_OK(dtl_barrier());
}

/* The sender calls neither DTL nor MPI until the receiver, by removing a file, says it has seen. */
static void check_no_further_call(const struct space *signals)
{
    char path[64];
    const uint64_t one = 1;
    snprintf(path, sizeof path, "/tmp/dtl-test-signal-%ld", job_max(getpid()));
    if (dtl_rank() == 0) {
        FILE *file = fopen(path, "wx");
        CHECK(file && fclose(file) == 0);
        CHECK_OK(dtl_put_signal(space_at(signals, dtl_size() - 1, 24), &one, sizeof one,
                                space_at(signals, dtl_size() - 1, 16), DTL_SWAP, one));
        while (dtl_size() > 1 && access(path, F_OK) == 0)
            usleep(1000);
    }
    if (dtl_rank() == dtl_size() - 1) {
        CHECK_OK(
            dtl_wait_until(space_local(signals, 16), DTL_UINT64, DTL_EQ, &one, PATIENCE, NULL));
        CHECK_EQUAL(unlink(path), 0);
    }
    CHECK_OK(dtl_barrier());
}

static void check_bad_signals(void)
{
    dtl_array *array = patterned_array(SMALL_ARRAY);
    dtl_gptr good = dtl_at(array, next_rank(), 0);
    dtl_gptr end = dtl_gptr_add(good, SMALL_ARRAY);
    dtl_gptr odd = dtl_gptr_add(good, 12);
    CHECK_FAILS(dtl_put_signal(good, source, 8, end, DTL_ADD, 1), DTL_ERR_RANGE, "the signal");
    CHECK_FAILS(dtl_put_signal(good, source, 8, odd, DTL_ADD, 1), DTL_ERR_INVALID, "misaligned");
    CHECK_FAILS(dtl_put_signal(odd, source, 8, good, DTL_XOR, 1), DTL_ERR_INVALID, "DTL_SWAP");
    CHECK_FAILS(dtl_put_signal(end, source, 8, good, DTL_ADD, 1), DTL_ERR_RANGE, "past the end");
    CHECK_FAILS(dtl_put_signal(odd, NULL, 8, good, DTL_ADD, 1), DTL_ERR_INVALID, "NULL");
    CHECK_OK(dtl_barrier());
    CHECK_PATTERN(dtl_data(array), SMALL_ARRAY, dtl_rank());
    CHECK_OK(dtl_free(array));
}

/* `holds` has a letter for each comparison in turn: y or n. */
static void check_relation(dtl_type type, const void *word, const void *value, const char *holds)
{
    size_t bytes = type == DTL_INT32 || type == DTL_UINT32 || type == DTL_FLOAT ? 4 : 8;
    for (dtl_comparison comparison = DTL_EQ; comparison <= DTL_GE; comparison++) {
        char seen[] = "untouched";
        bool does = holds[comparison] == 'y';
        CHECK_EQUAL(dtl_wait_until(word, type, comparison, value, 0, seen),
                    does ? DTL_OK : DTL_ERR_TIMEOUT);
        CHECK(memcmp(seen, does ? word : "untouched", bytes) == 0);
        CHECK(strcmp(seen + bytes, &"untouched"[bytes]) == 0);
    }
}

static void check_order(dtl_type type, const void *low, const void *high)
{
    check_relation(type, low, high, "nyyynn");
    check_relation(type, high, low, "nynnyy");
    check_relation(type, low, low, "ynnyny");
}

static void check_comparisons(void)
{
    check_order(DTL_INT32, &(int32_t){-1}, &(int32_t){1});
    check_order(DTL_UINT32, &(uint32_t){1}, &(uint32_t){UINT32_MAX});
    check_order(DTL_INT64, &(int64_t){INT64_MIN}, &(int64_t){0});
    check_order(DTL_UINT64, &(uint64_t){1}, &(uint64_t){(uint64_t)1 << 63});
    check_order(DTL_FLOAT, &(float){-2}, &(float){-1});
    check_order(DTL_DOUBLE, &(double){-2}, &(double){-1});
    check_relation(DTL_DOUBLE, &(double){-0.0}, &(double){0}, "ynnyny");
    check_relation(DTL_DOUBLE, &(double){NAN}, &(double){NAN}, "nynnnn");
}

static int count_down(void *left)
{
    return --*(int *)left == 0;
}

static void check_waits(void)
{
    const int64_t words[2] = {0};
    int left = 200;
    CHECK_OK(dtl_wait_for(count_down, &left, DTL_FOREVER));
    CHECK_EQUAL(left, 0);
    CHECK_FAILS(dtl_wait_for(count_down, &left, 0.002), DTL_ERR_TIMEOUT, "dtl_wait_for: timed out");
    CHECK_FAILS(dtl_wait_for(NULL, NULL, 0), DTL_ERR_INVALID, "`holds`");
    CHECK_FAILS(dtl_wait_for(count_down, &left, NAN), DTL_ERR_INVALID, "timeout");
#define WAIT(word, type, comparison, value, timeout)                                               \
    dtl_wait_until(word, type, comparison, value, timeout, NULL)
    CHECK_FAILS(WAIT(words, DTL_INT64, DTL_NE, words, 0.002), DTL_ERR_TIMEOUT, "timed out");
    CHECK_FAILS(WAIT(NULL, DTL_INT64, DTL_EQ, words, 0), DTL_ERR_INVALID, "`word`");
    CHECK_FAILS(WAIT(words, DTL_INT64, DTL_EQ, NULL, 0), DTL_ERR_INVALID, "`value`");
    CHECK_FAILS(WAIT((char *)words + 4, DTL_INT64, DTL_EQ, words, 0), DTL_ERR_INVALID,
                "misaligned");
    CHECK_FAILS(WAIT(words, (dtl_type)6, DTL_EQ, words, 0), DTL_ERR_INVALID, "no type");
    CHECK_FAILS(WAIT(words, DTL_INT64, (dtl_comparison)6, words, 0), DTL_ERR_INVALID, "comparison");
    CHECK_FAILS(WAIT(words, DTL_INT64, DTL_EQ, words, -1), DTL_ERR_INVALID, "timeout");
}

int main(void)
{
    CHECK_FAILS(dtl_wait_for(count_down, NULL, 0), DTL_ERR_STATE, "not running");
    test_start();
    for (enum space_kind kind = 0; kind < SPACE_KINDS; kind++) {
        /* Data and signal in different kinds of memory, and so by different ways. */
        struct space data = space_open(kind, DATA_BYTES);
        struct space signals = space_open(kind == SPACE_ARRAY ? kind : SPACE_KINDS - kind, 64);
        check_ring(&data, &signals, DTL_ADD);
        check_ring(&data, &signals, DTL_SWAP);
        check_no_further_call(&signals);
        space_close(&signals);
        space_close(&data);
    }
    CHECK(late_puts_held() > 0 || !layout_is("windows"));
    check_bad_signals();
    check_comparisons();
    check_waits();
    return test_finish();
}
