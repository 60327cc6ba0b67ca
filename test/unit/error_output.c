/*
 * An error's line has been read when its call returns, so an MPI_Abort that follows loses
 * nothing.
 */
#include "test/support/allocator_test.h"
#include "util/backoff.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static int ends[2];
static int real_stderr;

static int redirect_stderr(void **state)
{
    (void)state;
    real_stderr = dup(STDERR_FILENO);
    return pipe(ends) != 0 || dup2(ends[1], STDERR_FILENO) < 0;
}

static int restore_stderr(void **state)
{
    (void)state;
    return dup2(real_stderr, STDERR_FILENO) < 0 || close(ends[0]) != 0 || close(ends[1]) != 0;
}

static void report_an_error(void)
{
    error_set_cause("a cause");
    error_announce("a_call");
}

static atomic_bool reader_has_come;

static void *read_late(void *line)
{
    backoff_sleep(0.01);
    reader_has_come = true;
    return read(ends[0], line, 64) > 0 ? line : NULL;
}

static void a_late_reader_is_waited_for(void **state)
{
    (void)state;
    char line[65] = "";
    pthread_t reader;
    assert_int_equal(pthread_create(&reader, NULL, read_late, line), 0);
    report_an_error();
    bool was_waited_for = reader_has_come;
    pthread_join(reader, NULL);
    assert_true(was_waited_for);
    assert_string_equal(line, "dtl: a_call: a cause\n");
}

/* A wait for each line would outlast the runner's limit. */
static void a_reader_that_never_comes_is_given_up(void **state)
{
    (void)state;
    enum { LINES = 1000 };
    static char text[LINES * 64];
    for (int i = 0; i < LINES; i++)
        report_an_error();
    assert_true(read(ends[0], text, sizeof text - 1) > 0);
    assert_int_equal(occurrences(text, "a cause\n"), LINES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_late_reader_is_waited_for, redirect_stderr,
                                        restore_stderr),
        cmocka_unit_test_setup_teardown(a_reader_that_never_comes_is_given_up, redirect_stderr,
                                        restore_stderr),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
