/*
 * Vectors move every piece, whatever their count, size and order, and none if one is bad.
 * layouts: solo node windows nodes mixed windowless
 */
#include "test/support/space.h"

#include <stdlib.h>
#include <string.h>

#define BYTES (3 * MIB)

struct shape {
    size_t count;
    size_t least_bytes, most_bytes;
    size_t remote_gap, local_gap;
    bool is_shuffled;
};

static const struct shape shapes[] = {
    {1, 100, 100, 0, 0, false},         {2, 8, 8, 8, 0, false},
    {256, 2048, 2048, 6144, 0, false}, /* MPICH finishes an MPI_Rget of these too early */
    {257, 1, 300, 5, 3, false},         {700, 0, 64, 0, 0, true},
    {700, 24, 24, 0, 8, false},         {30, 1, 100000, 1, 1, true},
    {180, 16000, 16000, 16, 16, false}, /* more than one round takes */
};

static unsigned char *local;
static unsigned char *expected; /* all ranks put the same, so it models each one's region */

static uint64_t counted(dtl_counter by_shm, dtl_counter by_mpi)
{
    return dtl_counter_value(by_shm) + dtl_counter_value(by_mpi);
}

static dtl_piece *make_pieces(const struct space *space, struct shape shape, uint64_t *seed)
{
    dtl_piece *pieces = zeroed_memory(shape.count * sizeof *pieces);
    for (size_t i = 0, remote = 3, here = 1; i < shape.count; i++) {
        size_t choices = shape.most_bytes - shape.least_bytes + 1;
        size_t bytes = shape.least_bytes + test_random(seed) % choices;
        CHECK(remote + bytes <= BYTES && here + bytes <= BYTES);
        memcpy(expected + remote, local + here, bytes);
        size_t place = shape.is_shuffled ? test_random(seed) % (i + 1) : i;
        pieces[i] = pieces[place];
        pieces[place] = (dtl_piece){space_at(space, next_rank(), remote), local + here, bytes};
        remote += bytes + shape.remote_gap;
        here += bytes + shape.local_gap;
    }
    return pieces;
}

static void check_shape(const struct space *space, struct shape shape, uint64_t *seed)
{
    static unsigned char wanted[BYTES];
    local += test_random(seed) % 64; /* other bytes than last time */
    dtl_piece *pieces = make_pieces(space, shape, seed);
    CHECK_OK(dtl_putv(pieces, shape.count));
    CHECK_SPACE(space, expected);

    unsigned char *fetched = zeroed_memory(BYTES);
    memset(wanted, 0, BYTES);
    for (dtl_piece *piece = pieces; piece < pieces + shape.count; piece++) {
        ptrdiff_t offset = (unsigned char *)piece->local - local;
        memcpy(wanted + offset, piece->local, piece->bytes);
        piece->local = fetched + offset;
    }
    CHECK_OK(dtl_getv(pieces, shape.count));
    CHECK(memcmp(fetched, wanted, BYTES) == 0);
    CHECK_OK(dtl_barrier());
    free(fetched);
    free(pieces);
}

static void check_repeated_source(const struct space *space)
{
    unsigned char fetched[5][40];
    dtl_piece pieces[LENGTH(fetched)];
    for (size_t i = 0; i < LENGTH(pieces); i++)
        pieces[i] =
            (dtl_piece){space_at(space, next_rank(), BYTES / 2 - 50 + i / 2 * 9), fetched[i], 40};
    CHECK_OK(dtl_getv(pieces, LENGTH(pieces)));
    for (size_t i = 0; i < LENGTH(pieces); i++)
        CHECK(memcmp(fetched[i], expected + BYTES / 2 - 50 + i / 2 * 9, 40) == 0);
}

static void check_merging(const struct space *space)
{
    unsigned char fetched[100][10];
    dtl_piece pieces[LENGTH(fetched)];
    for (size_t i = 0; i < LENGTH(pieces); i++)
        pieces[i] = (dtl_piece){space_at(space, next_rank(), i * 10), fetched[i], 10};
    uint64_t operations = counted(DTL_COUNT_SHM_OPERATIONS, DTL_COUNT_MPI_OPERATIONS);
    uint64_t bytes = counted(DTL_COUNT_SHM_BYTES, DTL_COUNT_MPI_BYTES);
    CHECK_OK(dtl_getv(pieces, LENGTH(pieces)));
    CHECK_EQUAL(counted(DTL_COUNT_SHM_OPERATIONS, DTL_COUNT_MPI_OPERATIONS) - operations, 1);
    CHECK_OK(dtl_getv((dtl_piece[]){pieces[0], pieces[2], pieces[5]}, 3));
    CHECK_EQUAL(counted(DTL_COUNT_SHM_OPERATIONS, DTL_COUNT_MPI_OPERATIONS) - operations, 4);
    CHECK_EQUAL(counted(DTL_COUNT_SHM_BYTES, DTL_COUNT_MPI_BYTES) - bytes, sizeof fetched + 30);
    CHECK(memcmp(fetched, expected, sizeof fetched) == 0);
}

static void check_refused(const struct space *space, dtl_piece bad, dtl_status status)
{
    static unsigned char buffer[8] = "ignored";
    static dtl_piece pieces[5001];
    for (size_t i = 0; i < 5000; i++)
        pieces[i] = (dtl_piece){space_at(space, (int)i % dtl_size(), i * 16), buffer, 8};
    pieces[5000] = bad;
    CHECK_FAILS(dtl_putv(pieces, LENGTH(pieces)), status, "dtl_putv: piece 5000");
    CHECK_FAILS(dtl_getv(pieces, LENGTH(pieces)), status, "dtl_getv: piece 5000");
    CHECK(memcmp(buffer, "ignored", 8) == 0);
}

static void check_bad_pieces(const struct space *space)
{
    dtl_array *array = zeroed_array(SMALL_ARRAY);
    dtl_gptr start = dtl_at(array, next_rank(), 0);
    dtl_gptr end = dtl_gptr_add(start, SMALL_ARRAY);
    check_refused(space, (dtl_piece){dtl_gptr_add(end, -7), local, 8}, DTL_ERR_RANGE);
    check_refused(space, (dtl_piece){dtl_gptr_add(start, 8), local, SIZE_MAX}, DTL_ERR_RANGE);
    check_refused(space, (dtl_piece){start, NULL, 8}, DTL_ERR_INVALID);
    check_refused(space, (dtl_piece){DTL_GPTR_NULL, local, 0}, DTL_ERR_INVALID);
    check_refused(space, (dtl_piece){dtl_gptr_on(start, dtl_size()), local, 8}, DTL_ERR_INVALID);
    CHECK_OK(dtl_putv(&(dtl_piece){end, NULL, 0}, 1));
    CHECK_OK(dtl_free(array));
    check_refused(space, (dtl_piece){start, local, 8}, DTL_ERR_STALE);
    CHECK_FAILS(dtl_getv(NULL, 1), DTL_ERR_INVALID, "`pieces` is NULL");
    CHECK_OK(dtl_getv(NULL, 0));
    CHECK_SPACE(space, expected);
}

int main(void)
{
    CHECK_FAILS(dtl_putv(NULL, 0), DTL_ERR_STATE, "not running");
    test_start();
    unsigned char *source = local = zeroed_memory(BYTES + 4096);
    pattern_fill(source, BYTES + 4096, 1);
    uint64_t seed = 1;
    for (enum space_kind kind = 0; kind < SPACE_KINDS; kind++) {
        struct space space = space_open(kind, BYTES);
        expected = zeroed_memory(BYTES);
        for (size_t i = 0; i < LENGTH(shapes); i++)
            check_shape(&space, shapes[i], &seed);
        check_repeated_source(&space);
        check_merging(&space);
        if (kind == SPACE_ARRAY) {
            CHECK_OK(dtl_barrier());
            check_shape(&space, (struct shape){100000, 1, 16, 7, 2, false}, &seed);
            check_bad_pieces(&space);
        }
        space_close(&space);
        free(expected);
    }
    free(source);
    return test_finish();
}
