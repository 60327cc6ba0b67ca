#include "test/support/space.h"

#include <stdlib.h>
#include <string.h>

void *zeroed_memory(size_t bytes)
{
    void *memory = calloc(1, bytes);
    CHECK(memory);
    return memory;
}

static dtl_gptr make_own(struct space *space)
{
    dtl_gptr own;
    if (space->kind == SPACE_ARRAY) {
        space->array = zeroed_array(space->bytes > LARGE_ARRAY ? space->bytes : LARGE_ARRAY);
        space->memory = dtl_data(space->array);
        return dtl_at(space->array, dtl_rank(), 0);
    }
    if (space->kind == SPACE_HEAP) {
        CHECK_OK(dtl_heap_alloc_zeroed(space->bytes, (void **)&space->memory));
        CHECK_OK(dtl_gptr_of(space->memory, &own));
        return own;
    }
    size_t half = space->bytes / 2;
    space->memory = zeroed_memory(space->bytes);
    struct iovec parts[] = {{space_local(space, 0), half}, {space_local(space, half), half}};
    CHECK_OK(dtl_registerv(parts, LENGTH(parts), &own));
    return own;
}

struct space space_open(enum space_kind kind, size_t bytes)
{
    CHECK(dtl_size() <= SPACE_MOST_RANKS && bytes % 16 == 0);
    struct space space = {.kind = kind, .bytes = bytes};
    dtl_gptr own = make_own(&space);
    MPI_Request request;
    MPI_Iallgather(&own, sizeof own, MPI_BYTE, space.starts, sizeof own, MPI_BYTE, MPI_COMM_WORLD,
                   &request);
    job_wait(&request);
    return space;
}

void space_close(const struct space *space)
{
    CHECK_OK(dtl_barrier());
    if (space->kind == SPACE_ARRAY) {
        CHECK_OK(dtl_free(space->array));
    } else if (space->kind == SPACE_HEAP) {
        CHECK_OK(dtl_heap_free(space->memory));
    } else {
        CHECK_OK(dtl_deregister(space->starts[dtl_rank()]));
        free(space->memory);
    }
}

dtl_gptr space_at(const struct space *space, int rank, size_t offset)
{
    return dtl_gptr_add(space->starts[rank], (ptrdiff_t)offset);
}

void *space_local(const struct space *space, size_t offset)
{
    size_t half = space->bytes / 2;
    if (space->kind != SPACE_IN_PARTS)
        return space->memory + offset;
    return space->memory + (offset < half ? offset + half : offset - half);
}

void check_space(const char *file, int line, const struct space *space, const void *expected)
{
    const unsigned char *wanted = expected;
    size_t half = space->bytes / 2;
    CHECK_OK(dtl_barrier());
    for (size_t start = 0; start < space->bytes; start += half) {
        const unsigned char *actual = space_local(space, start);
        if (memcmp(actual, wanted + start, half) == 0)
            continue;
        size_t i = 0;
        while (actual[i] == wanted[start + i])
            i++;
        check_failed(file, line, "byte %zu of a space of kind %d is %d, not %d", start + i,
                     space->kind, actual[i], wanted[start + i]);
    }
    CHECK_OK(dtl_barrier());
}
