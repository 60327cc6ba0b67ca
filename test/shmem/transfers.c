/*
 * Puts and gets of every type, size and form, to the heap and to static variables.
 * layouts: solo node nodes windows
 */
#include "test/shmem/pes.h"

#include <stdlib.h>

enum { ROOM = 512 };
static _Alignas(16) char in_bss[ROOM];
static _Alignas(16) char in_data[ROOM] = {1};
static uint64_t signal_word;
static shmem_ctx_t ctx;

static void clear(void *memory)
{
    shmem_barrier_all();
    memset(memory, 0, ROOM);
    shmem_barrier_all();
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names. */
#define EVERY_FORM(N, T, unused)                                                                   \
    static void every_form_of_##N(void *memory)                                                    \
    {                                                                                              \
        T *at = memory, mine[2] = {(T)(me + 1), (T)(me + 50)}, got[8] = {0};                       \
        clear(memory);                                                                             \
        shmem_##N##_p(at, mine[0], right);                                                         \
        shmem_##N##_put(at + 1, mine, 2, right);                                                   \
        shmem_ctx_##N##_put_nbi(ctx, at + 3, mine, 2, right);                                      \
        shmem_##N##_iput(at + 5, mine, 2, 1, 2, right);                                            \
        shmem_put_signal(at + 8, mine, 2, &signal_word, 1, SHMEM_SIGNAL_ADD, right);               \
        shmem_p(ctx, at + 11, mine[1], right);                                                     \
        shmem_ctx_quiet(ctx);                                                                      \
        shmem_barrier_all();                                                                       \
        T a = (T)(left + 1), b = (T)(left + 50),                                                   \
          expected[] = {a, a, b, a, b, a, 0, b, a, b, 0, b};                                       \
        for (int i = 0; i < 12; i++)                                                               \
            EXPECT(at[i] == expected[i]);                                                          \
                                                                                                   \
        got[0] = shmem_##N##_g(at, right);                                                         \
        got[1] = shmem_g(ctx, (const T *)at + 2, right);                                           \
        shmem_get(got + 2, at + 1, 2, right);                                                      \
        shmem_##N##_get_nbi(got + 5, at + 2, 1, right);                                            \
        shmem_ctx_##N##_iget(ctx, got + 4, at + 1, 2, 3, 2, right);                                \
        shmem_quiet();                                                                             \
        EXPECT(got[0] == mine[0]), EXPECT(got[1] == mine[1]), EXPECT(got[2] == mine[0]);           \
        EXPECT(got[3] == mine[1]), EXPECT(got[4] == mine[0]), EXPECT(got[5] == mine[1]);           \
        EXPECT(got[6] == mine[1]), EXPECT(got[7] == 0);                                            \
    }
#define RUN(N, T, memory) every_form_of_##N(memory);
/* NOLINTEND(bugprone-macro-parentheses) */

RMA_TYPES(EVERY_FORM, )

typedef void contiguous(void *, const void *, size_t, int);
typedef void strided(void *, const void *, ptrdiff_t, ptrdiff_t, size_t, int);

static void sized(size_t width, contiguous *put, contiguous *get, strided *iput, strided *iget)
{
    char ones[32], got[64] = {0};
    memset(ones, 1, sizeof ones);
    clear(in_bss);
    put(in_bss, ones, 2, right);
    iput(in_bss + 3 * width, ones, 2, 1, 2, right);
    shmem_barrier_all();
    for (size_t i = 0; i < 7 * width; i++)
        CHECK_EQUAL(in_bss[i], "1101010"[i / width] - '0');
    get(got, in_bss, 1, right);
    iget(got + 2 * width, in_bss + 3 * width, 1, 2, 2, right);
    for (size_t i = 0; i < 4 * width; i++)
        CHECK_EQUAL(got[i], "1011"[i / width] - '0');
}

static void empty_transfers_take_any_address(void)
{
    shmem_putmem(NULL, NULL, 0, right);
    shmem_getmem_nbi(NULL, NULL, 0, right);
    shmem_long_iput(NULL, NULL, 1, 1, 0, right);
    shmem_long_iget(NULL, NULL, 1, 1, 0, right);
    shmem_putmem_signal_nbi(NULL, NULL, 0, &signal_word, 1000 + (uint64_t)me, SHMEM_SIGNAL_SET,
                            right);
    shmem_quiet();
    CHECK_EQUAL(shmem_signal_wait_until(&signal_word, SHMEM_CMP_GE, 1000), 1000 + left);
}

static void strides_may_run_backwards(void)
{
    static int line[3];
    int forwards[] = {1, 2, 3}, got[3];
    shmem_int_iput(line + 2, forwards, -1, 1, 3, right);
    shmem_barrier_all();
    CHECK(line[0] == 3 && line[1] == 2 && line[2] == 1);
    shmem_int_iget(got, line + 2, 1, -1, 3, right);
    CHECK(memcmp(got, forwards, sizeof got) == 0);
}

static void constants_can_be_read(void)
{
    static const int primes[] = {2, 3, 5, 7};
    int got[2];
    CHECK(shmem_addr_accessible(primes, right));
    CHECK_EQUAL(shmem_int_g(primes + 3, right), 7);
    shmem_int_iget(got, primes, 1, 2, 2, right);
    CHECK(got[0] == 2 && got[1] == 5);
}

static void a_signal_follows_its_data(void)
{
    enum { COUNT = 1 << 17, ROUNDS = 4 };
    static uint64_t round_sent;
    long *inbox = shmem_malloc(COUNT * sizeof(long)), *data = malloc(COUNT * sizeof(long));
    CHECK(inbox && data);
    for (long round = 1; round <= ROUNDS; round++) {
        for (long i = 0; i < COUNT; i++)
            data[i] = round * i + me;
        shmem_long_put_signal(inbox, data, COUNT, &round_sent, 1, SHMEM_SIGNAL_ADD, right);
        shmem_signal_wait_until(&round_sent, SHMEM_CMP_EQ, (uint64_t)round);
        for (long i = COUNT - 1; i >= 0; i--)
            CHECK_EQUAL(inbox[i], round * i + left);
        CHECK_EQUAL(shmem_signal_fetch(&round_sent), round);
        shmem_sync_all();
    }
    free(data);
    shmem_free(inbox);
}

static void pointers_reach_the_node(int *word)
{
    int on_stack = 0;
    *word = me;
    shmem_barrier_all();
    const int *theirs = shmem_ptr(word, right);
    CHECK_EQUAL(theirs != NULL, right == me || dtl_shares_memory(right));
    CHECK(!theirs || *theirs == right);
    CHECK(shmem_ptr(word, me) == word);
    CHECK(!shmem_ptr(&on_stack, right) && !shmem_ptr(word, pes));
    CHECK(shmem_addr_accessible(word, right) && !shmem_addr_accessible(word, -1));
    CHECK(!shmem_addr_accessible(&on_stack, right));
    CHECK(shmem_pe_accessible(pes - 1) && !shmem_pe_accessible(pes));
    shmem_barrier_all();
}

int main(void)
{
    in_bss[ROOM - 1] = 2;
    start_ring();
    CHECK(shmem_char_g(in_data, right) == 1 && shmem_char_g(in_bss + ROOM - 1, right) == 2);
    CHECK_EQUAL(shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx), 0);
    void *heap = shmem_malloc(ROOM);
    RMA_TYPES(RUN, heap)
    CHECK_EQUAL(signal_word, 24);
    every_form_of_long(in_bss);
    every_form_of_char(in_data);
    sized(1, shmem_putmem, shmem_getmem, shmem_iput8, shmem_iget8);
    sized(1, shmem_put8, shmem_get8, shmem_iput8, shmem_iget8);
    sized(2, shmem_put16, shmem_get16, shmem_iput16, shmem_iget16);
    sized(4, shmem_put32, shmem_get32, shmem_iput32, shmem_iget32);
    sized(8, shmem_put64, shmem_get64, shmem_iput64, shmem_iget64);
    sized(16, shmem_put128, shmem_get128, shmem_iput128, shmem_iget128);
    empty_transfers_take_any_address();
    strides_may_run_backwards();
    constants_can_be_read();
    a_signal_follows_its_data();
    pointers_reach_the_node(heap);
    pointers_reach_the_node((void *)in_data);
    in_bss[0] = 7;
    int status = finish_ring();
    CHECK_EQUAL(in_bss[0], 7); /* the variables outlive the library */
    return status;
}
