/*
 * A large array's commit calls MPI_Win_create on its memory until DTL_MAX_WINDOWS are live. Later
 * arrays work without, and a free gives its window back.
 * layouts: node nodes
 * env: DTL_MAX_WINDOWS=2
 */
#include "test/support/job.h"

static const void *last_base;
static int windows_created;

/* MPI's profiling interface lets a program stand between DTL and MPI. */
__attribute__((visibility("default"))) int
MPI_Win_create(void *base, MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, MPI_Win *win)
{
    last_base = base;
    windows_created++;
    return PMPI_Win_create(base, size, disp_unit, info, comm, win);
}

static dtl_array *commit(size_t bytes, int gets_window)
{
    int before = windows_created;
    uint64_t counted = dtl_counter_value(DTL_COUNT_WINDOWS);
    dtl_array *array = patterned_array(bytes);
    CHECK_EQUAL(windows_created - before, gets_window);
    CHECK_EQUAL(dtl_counter_value(DTL_COUNT_WINDOWS) - counted, gets_window);
    CHECK_EQUAL(array_info(array).own_window, gets_window);
    CHECK(!gets_window || last_base == dtl_data(array));
    CHECK_REMOTE(dtl_at(array, next_rank(), 0), bytes, next_rank());
    return array;
}

int main(void)
{
    test_start();
    if (!dtl_registration_pins()) /* or it would get the window that small arrays share */
        commit(SMALL_ARRAY, 0);
    dtl_array *first = commit(LARGE_ARRAY, 1);
    commit(LARGE_ARRAY, 1);
    dtl_array *beyond = commit(LARGE_ARRAY, 0);
    CHECK_OK(dtl_free(beyond));
    commit(LARGE_ARRAY, 0);
    CHECK_OK(dtl_free(first));
    commit(LARGE_ARRAY, 1);
    return test_finish();
}
