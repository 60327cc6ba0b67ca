/*
 * Regions of every kind, teams, threads, transfers, atomics and messages come and go for
 * SOAK_SECONDS (600 unless set), with flat memory, descriptors, mappings and threads.
 * layouts: mixed
 * limit: 1800
 */
#include "test/support/region.h"
#include "test/support/usage.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { LIVE_REGIONS = 8, MOST_BYTES = 200000 };

static uint64_t shared_seed = 1; /* every rank draws the same numbers */

static size_t draw(size_t below)
{
    return test_random(&shared_seed) % below;
}

struct traffic {
    dtl_gptr region;
    size_t bytes;
    int seed;
};

static void *exercise(void *argument)
{
    const struct traffic *traffic = argument;
    void *source;
    dtl_request request;
    CHECK_OK(dtl_heap_alloc(traffic->bytes, &source));
    pattern_fill(source, traffic->bytes, traffic->seed);
    CHECK_OK(dtl_put_start(traffic->region, source, traffic->bytes, &request));
    CHECK_OK(dtl_wait(&request, DTL_FOREVER));
    CHECK_OK(dtl_heap_free(source));
    CHECK_OK(dtl_flush_all());
    CHECK_REMOTE(traffic->region, traffic->bytes, traffic->seed);

    uint32_t old;
    CHECK_OK(dtl_atomic(traffic->region, DTL_UINT32, DTL_SWAP, &(uint32_t){5}, NULL));
    CHECK_OK(dtl_atomic(traffic->region, DTL_UINT32, DTL_ADD, &(uint32_t){1}, &old));
    CHECK_EQUAL(old, 5);
    return NULL;
}

static void exercise_on_new_thread(dtl_gptr region)
{
    struct traffic traffic = {region, 4 + draw(MOST_BYTES - 4), (int)draw(200)};
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, exercise, &traffic), 0);
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
}

static void pass_message(void)
{
    size_t bytes = draw(MOST_BYTES);
    void *buffer;
    CHECK_OK(dtl_get_buffer(bytes, DTL_FOREVER, &buffer));
    pattern_fill(buffer, bytes, dtl_rank());
    CHECK_OK(dtl_send(next_rank(), 0, buffer, bytes, DTL_FOREVER));
    dtl_message message;
    CHECK_OK(dtl_recv(previous_rank(), 0, DTL_FOREVER, &message));
    CHECK_EQUAL(message.bytes, bytes);
    CHECK_PATTERN(message.data, bytes, previous_rank());
    CHECK_OK(dtl_return_buffer(message.data));
}

static void use_new_team(void)
{
    MPI_Comm team = job_duplicate();
    dtl_array *array = patterned_local(SMALL_ARRAY);
    CHECK_OK(dtl_commit_comm(array, team));
    MPI_Comm_free(&team);
    CHECK_REMOTE(dtl_at(array, next_rank(), 0), SMALL_ARRAY, next_rank());
    CHECK_OK(dtl_free(array));
}

/* Gives the number of rounds. Leaves nothing live, so that usage can be compared. */
static long run_for(double seconds)
{
    struct test_region regions[LIVE_REGIONS];
    for (int i = 0; i < LIVE_REGIONS; i++)
        regions[i] = test_region_open(i % REGION_KINDS, MOST_BYTES);
    long rounds = 0;
    for (double end = MPI_Wtime() + seconds; !job_max(MPI_Wtime() > end); rounds++) {
        struct test_region *replaced = &regions[draw(LIVE_REGIONS)];
        test_region_close(replaced);
        *replaced = test_region_open((enum region_kind)draw(REGION_KINDS), MOST_BYTES);
        CHECK_REMOTE(replaced->next, MOST_BYTES, next_rank());
        exercise_on_new_thread(regions[draw(LIVE_REGIONS)].next);
        pass_message();
        use_new_team();
    }
    for (int i = 0; i < LIVE_REGIONS; i++)
        test_region_close(&regions[i]);
    return rounds;
}

int main(void)
{
    const char *setting = getenv("SOAK_SECONDS");
    double seconds = setting ? strtod(setting, NULL) : 600;
    CHECK(seconds > 0);
    test_start();
    run_for(seconds / 3); /* pools and caches fill */
    struct usage before = usage_now();
    long rounds = run_for(seconds * 2 / 3);
    printf("rank %d: %ld rounds, memory from %zu KiB to %zu KiB\n", dtl_rank(), rounds,
           before.memory_bytes / KIB, usage_now().memory_bytes / KIB);
    check_usage_flat(before, 16 * MIB);
    return test_finish();
}
