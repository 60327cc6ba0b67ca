/*
 * A started transfer is finished by its request or by a flush.
 * layouts: node windows nodes windowless
 */
#include "test/support/region.h"

#include <sched.h>
#include <string.h>

enum { PIECES = 12, PIECE_BYTES = 20001, REGION_BYTES = PIECES * PIECE_BYTES };
enum finish { BY_WAIT, BY_TEST, BY_FLUSH, BY_FLUSH_ALL, BY_FLUSH_THEN_WAIT, FINISHES };

static char buffer[REGION_BYTES];

static void finish_request(dtl_request *request, enum finish how)
{
    if (how == BY_TEST)
        for (int finished = 0; !finished; sched_yield())
            CHECK_OK(dtl_test(request, &finished));
    else
        CHECK_OK(dtl_wait(request, DTL_FOREVER));
    CHECK(!request->opaque);
    CHECK_OK(dtl_wait(request, 0));
}

static void transfer(bool put, dtl_gptr region, enum finish how)
{
    dtl_request requests[PIECES] = {{0}};
    for (ptrdiff_t i = 0; i < PIECES; i++) {
        dtl_request *request = how == BY_FLUSH || how == BY_FLUSH_ALL ? NULL : &requests[i];
        dtl_gptr remote = dtl_gptr_add(region, i * PIECE_BYTES);
        char *local = buffer + i * PIECE_BYTES;
        CHECK_OK(put ? dtl_put_start(remote, local, PIECE_BYTES, request)
                     : dtl_get_start(local, remote, PIECE_BYTES, request));
    }
    if (how == BY_FLUSH_ALL)
        CHECK_OK(dtl_flush_all());
    else if (how != BY_WAIT && how != BY_TEST)
        CHECK_OK(dtl_flush(dtl_gptr_rank(region)));
    for (int i = PIECES - 1; i >= 0; i--)
        finish_request(&requests[i], how);
}

static void put_then_get(dtl_gptr region, enum finish how)
{
    int seed = 10 + (int)how;
    pattern_fill(buffer, REGION_BYTES, seed);
    transfer(true, region, how);
    memset(buffer, 0, REGION_BYTES);
    CHECK_OK(dtl_flush(dtl_gptr_rank(region)));
    transfer(false, region, how);
    CHECK_PATTERN(buffer, REGION_BYTES, seed);
}

int main(void)
{
    test_start();
    for (enum region_kind kind = 0; kind < REGION_KINDS; kind++) {
        struct test_region region = test_region_open(kind, REGION_BYTES);
        for (enum finish how = 0; how < FINISHES; how++)
            put_then_get(region.next, how);
        test_region_close(&region);
    }
    return test_finish();
}
