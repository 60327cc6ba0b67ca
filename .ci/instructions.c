/* Makes callgrind write one profile for each call that .ci/check-instructions counts. */
#include <dtl.h>
#include <stdbool.h>
#include <valgrind/callgrind.h>

static bool count(const char *name, bool puts, dtl_gptr at, size_t bytes)
{
    static _Alignas(4096) char buffer[4096];
    /* The first call maps the memory and binds symbols, so only the second is kept. */
    for (int call = 0; call < 2; call++) {
        CALLGRIND_ZERO_STATS;
        if (puts ? dtl_put(at, buffer, bytes) : dtl_get(buffer, at, bytes))
            return false;
    }
    CALLGRIND_DUMP_STATS_AT(name);
    return true;
}

int main(void)
{
    dtl_array *array;
    if (dtl_init() || dtl_alloc_local(4096, NULL, &array) || dtl_commit(array))
        return 1;
    dtl_gptr at = dtl_at(array, dtl_rank(), 0);

    CALLGRIND_START_INSTRUMENTATION;
    bool counted = count("dtl_get/8", false, at, 8) && count("dtl_get/256", false, at, 256) &&
                   count("dtl_put/8", true, at, 8) && count("dtl_put/256", true, at, 256);
    CALLGRIND_STOP_INSTRUMENTATION;
    return !counted || dtl_free(array) || dtl_finalize();
}
