/*
 * Adopted memory is copied for a forked child and at the free, under an MPI that hooks the calls
 * that map memory.
 * layouts: solo node
 */
#include "test/support/check.h"

#include <sys/wait.h>
#include <unistd.h>

enum { LARGEST_SMALL_PAGE = 65536 };

static _Alignas(LARGEST_SMALL_PAGE) volatile char variables[LARGEST_SMALL_PAGE];

static void a_child_sees_no_later_store(void)
{
    int stored[2];
    CHECK_EQUAL(pipe(stored), 0);
    variables[0] = 1;
    pid_t child = fork();
    if (child == 0) {
        char token;
        _exit(read(stored[0], &token, 1) == 1 && variables[0] == 1 ? 0 : 1);
    }
    variables[0] = 2;
    CHECK_EQUAL(write(stored[1], "", 1), 1);
    int status;
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    CHECK_EQUAL(status, 0);
    close(stored[0]);
    close(stored[1]);
}

int main(void)
{
    test_start();
    for (int round = 0; round < 2; round++) {
        dtl_array *array;
        CHECK_OK(dtl_adopt((void *)variables, sizeof variables, &array));
        CHECK_OK(dtl_commit(array));
        a_child_sees_no_later_store();
        CHECK_OK(dtl_free(array));
        CHECK_EQUAL(variables[0], 2);
    }
    return test_finish();
}
