/*
 * On a model of a registration cache that watches only munmap, no transfer reads pages that their
 * owner has given back, whether that is this rank or a neighbour.
 * UCX would patch this munmap, so its hooks are off. A network that pins is tested with its own
 * cache instead.
 *
 * layouts: mixed
 * env: UCX_MEM_EVENTS=no
 */
#include "test/support/job.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define BYTES (8 * MIB)
enum { SENDER = 0, NEIGHBOUR = 1, RECEIVER = 2, ROUNDS = 3, MORE_THAN_THE_LOG_HOLDS = 70 };

/* The test never changes a buffer that it has sent, so a copy stands for its pinned pages. */
static struct {
    const char *_Atomic start; /* NULL once forgotten */
    char *pages;
} lines[32];
static size_t line_count;

EXPORTED __attribute__((no_sanitize("address", "thread"))) int munmap(void *addr, size_t len)
{
    for (size_t i = 0; i < LENGTH(lines); i++)
        if (lines[i].start && lines[i].start < (char *)addr + len &&
            (char *)addr < lines[i].start + BYTES)
            lines[i].start = NULL;
    return (int)syscall(SYS_munmap, addr, len);
}

static const void *through_cache(const void *buffer, int count)
{
    if (count != BYTES || dtl_registration_pins())
        return buffer;
    for (size_t i = 0; i < line_count; i++)
        if (lines[i].start == buffer)
            return lines[i].pages;
    CHECK(line_count < LENGTH(lines));
    char *pages = lines[line_count].pages = malloc(BYTES);
    CHECK(pages);
    lines[line_count++].start = buffer;
    return memcpy(pages, buffer, BYTES);
}

EXPORTED int MPI_Rput(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
                      int target_rank, MPI_Aint target_disp, int target_count,
                      MPI_Datatype target_datatype, MPI_Win win, MPI_Request *request)
{
    return PMPI_Rput(through_cache(origin_addr, origin_count), origin_count, origin_datatype,
                     target_rank, target_disp, target_count, target_datatype, win, request);
}

EXPORTED int MPI_Issend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                        MPI_Comm comm, MPI_Request *request)
{
    return PMPI_Issend(through_cache(buf, count), count, datatype, dest, tag, comm, request);
}

static void put_from_part_of(int owner, int seed)
{
    dtl_array *array;
    CHECK_OK(dtl_alloc_local(BYTES, NULL, &array));
    pattern_fill(dtl_data(array), BYTES, dtl_rank() == owner ? seed : 0);
    CHECK_OK(dtl_commit(array));
    if (dtl_rank() == SENDER)
        CHECK_OK(dtl_put(dtl_at(array, RECEIVER, 0), dtl_direct(dtl_at(array, owner, 0)), BYTES));
    CHECK_OK(dtl_barrier());
    if (dtl_rank() == RECEIVER)
        CHECK_PATTERN(dtl_data(array), BYTES, seed);
    CHECK_OK(dtl_free(array));
}

/* Of another kind of page, so that only the overflow can tell of the punch before these. */
static void overflow_the_log(void)
{
    for (int i = 0; i < MORE_THAN_THE_LOG_HOLDS; i++) {
        dtl_array *array;
        CHECK_OK(dtl_alloc_local(8, &(dtl_alloc_options){.pages = DTL_PAGES_SMALL}, &array));
        CHECK_OK(dtl_free(array));
    }
}

/* The heap is too small to keep such a buffer spare, so its pages go back after each message. */
static void forward_neighbours_message(int seed)
{
    dtl_message message;
    if (dtl_rank() == NEIGHBOUR) {
        CHECK_OK(dtl_get_buffer(BYTES, DTL_FOREVER, &message.data));
        pattern_fill(message.data, BYTES, seed);
    } else {
        CHECK_OK(dtl_recv(DTL_ANY_RANK, 0, DTL_FOREVER, &message));
    }
    if (dtl_rank() == RECEIVER) {
        CHECK_PATTERN(message.data, BYTES, seed);
        CHECK_OK(dtl_return_buffer(message.data));
    } else {
        int next = dtl_rank() == NEIGHBOUR ? SENDER : RECEIVER;
        CHECK_OK(dtl_send(next, 0, message.data, BYTES, DTL_FOREVER));
    }
    for (int i = 0; i < 3; i++) { /* the buffer comes home while the ranks wait */
        CHECK_OK(dtl_barrier());
        CHECK_OK(dtl_progress());
    }
}

int main(void)
{
    setenv("DTL_HEAP_SIZE", "32M", 1);
    test_start();
    if (job_max(dtl_rank() == SENDER && !dtl_shares_memory(NEIGHBOUR)))
        test_skip("no two ranks share memory in this layout");
    int seed = 1;
    for (int round = 0; round < ROUNDS; round++)
        put_from_part_of(SENDER, seed++);
    for (int round = 0; round < ROUNDS; round++)
        put_from_part_of(NEIGHBOUR, seed++);
    overflow_the_log();
    put_from_part_of(NEIGHBOUR, seed++);
    for (int round = 0; round < ROUNDS; round++)
        forward_neighbours_message(seed++);
    return test_finish();
}
