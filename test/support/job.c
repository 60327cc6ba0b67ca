#include "test/support/job.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

int next_rank(void)
{
    return (dtl_rank() + 1) % dtl_size();
}

int previous_rank(void)
{
    return (dtl_rank() + dtl_size() - 1) % dtl_size();
}

int world_rank(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

int world_size(void)
{
    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
}

bool layout_is(const char *name)
{
    const char *layout = getenv("TEST_LAYOUT");
    return layout && strcmp(layout, name) == 0;
}

bool mpi_is_open_mpi(void)
{
#ifdef OPEN_MPI
    return true;
#else
    return false;
#endif
}

void job_wait(MPI_Request *request)
{
    for (int done = 0; !done; sched_yield()) {
        CHECK_EQUAL(MPI_Test(request, &done, MPI_STATUS_IGNORE), MPI_SUCCESS);
        if (!done && dtl_size() > 0)
            CHECK_OK(dtl_progress());
    }
}

void job_sync(void)
{
    (void)job_max(0);
}

MPI_Comm job_duplicate(void)
{
    MPI_Comm team;
    MPI_Request request;
    MPI_Comm_idup(MPI_COMM_WORLD, &team, &request);
    job_wait(&request);
    return team;
}

long job_max(long value)
{
    long largest;
    MPI_Request request;
    MPI_Iallreduce(&value, &largest, 1, MPI_LONG, MPI_MAX, MPI_COMM_WORLD, &request);
    job_wait(&request);
    return largest;
}

dtl_gptr gptr_from_next(dtl_gptr for_previous)
{
    dtl_gptr got;
    MPI_Request receive;
    MPI_Request send;
    MPI_Irecv(&got, sizeof got, MPI_BYTE, next_rank(), 0, MPI_COMM_WORLD, &receive);
    MPI_Isend(&for_previous, sizeof got, MPI_BYTE, previous_rank(), 0, MPI_COMM_WORLD, &send);
    job_wait(&receive);
    job_wait(&send);
    return got;
}

unsigned char pattern_byte(int seed, size_t offset)
{
    return (unsigned char)(1 + (offset + 37 * (size_t)seed) % 251);
}

enum { PATTERN_PERIOD = 251 };

void pattern_fill(void *data, size_t bytes, int seed)
{
    unsigned char *byte = data;
    size_t filled = 0;
    for (; filled < bytes && filled < PATTERN_PERIOD; filled++)
        byte[filled] = pattern_byte(seed, filled);
    for (; filled < bytes; filled *= 2)
        memcpy(byte + filled, byte, filled < bytes - filled ? filled : bytes - filled);
}

void check_pattern(const char *file, int line, const void *data, size_t bytes, int seed)
{
    const unsigned char *byte = data;
    bool repeats =
        bytes > PATTERN_PERIOD && memcmp(byte, byte + PATTERN_PERIOD, bytes - PATTERN_PERIOD) == 0;
    for (size_t i = 0; i < (repeats ? PATTERN_PERIOD : bytes); i++)
        if (byte[i] != pattern_byte(seed, i))
            check_failed(file, line, "byte %zu of %zu is %d, not %d", i, bytes, byte[i],
                         pattern_byte(seed, i));
}

void check_remote(const char *file, int line, dtl_gptr at, size_t bytes, int seed)
{
    void *copy = calloc(bytes + 1, 1);
    CHECK(copy);
    check_status(file, line, "dtl_get", dtl_get(copy, at, bytes), DTL_OK, "");
    check_pattern(file, line, copy, bytes, seed);
    free(copy);
}

dtl_array *patterned_local(size_t bytes)
{
    dtl_array *array;
    CHECK_OK(dtl_alloc_local(bytes, NULL, &array));
    pattern_fill(dtl_data(array), bytes, dtl_rank());
    return array;
}

dtl_array *patterned_array(size_t bytes)
{
    dtl_array *array = patterned_local(bytes);
    CHECK_OK(dtl_commit(array));
    return array;
}

dtl_array *zeroed_array(size_t bytes)
{
    dtl_array *array;
    CHECK_OK(dtl_alloc_local(bytes, NULL, &array));
    memset(dtl_data(array), 0, bytes);
    CHECK_OK(dtl_commit(array));
    return array;
}

dtl_array_info array_info(const dtl_array *array)
{
    dtl_array_info info;
    CHECK_OK(dtl_query_array(array, &info));
    return info;
}

void check_still_usable(void)
{
    dtl_array *array = patterned_array(SMALL_ARRAY);
    dtl_gptr next = dtl_at(array, next_rank(), 0);
    CHECK_REMOTE(next, SMALL_ARRAY, next_rank());
    CHECK_OK(dtl_put(next, "word", sizeof "word"));
    CHECK_OK(dtl_barrier());
    CHECK(strcmp(dtl_data(array), "word") == 0);
    CHECK_OK(dtl_free(array));
}
