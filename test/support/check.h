/*
 * Checks for integration tests, which use the public interface. A test is a program: it passes by
 * returning 0 on every rank, and a failed check ends the whole job at once.
 */
#ifndef TEST_SUPPORT_CHECK_H
#define TEST_SUPPORT_CHECK_H

#include <dtl/mpi.h>

/* On a function that is to stand in for MPI's or the C library's in DTL's calls too. */
#define EXPORTED __attribute__((visibility("default")))

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, "%s", #condition))
#define CHECK_EQUAL(actual, expected)                                                              \
    check_equal(__FILE__, __LINE__, #actual, (long long)(actual), (long long)(expected))
#define CHECK_OK(call) check_status(__FILE__, __LINE__, #call, call, DTL_OK, "")
/* The call gives `status`, and dtl_last_error() contains `words`. */
#define CHECK_FAILS(call, status, words)                                                           \
    check_status(__FILE__, __LINE__, #call, call, status, words)

_Noreturn __attribute__((format(printf, 3, 4))) void check_failed(const char *file, int line,
                                                                  const char *format, ...);
void check_equal(const char *file, int line, const char *what, long long actual,
                 long long expected);
void check_status(const char *file, int line, const char *call, dtl_status actual,
                  dtl_status expected, const char *words);

/* Starts MPI at the thread level that the layout allows (TEST_THREAD_LEVEL), but not DTL. */
void test_start_mpi(void);

/* test_start_mpi, then dtl_init. */
void test_start(void);

/* Starts MPI at exactly this thread level, or skips the test, then dtl_init. */
void test_start_at(int level);

/* Ends MPI, but not DTL. */
void test_finish_mpi(void);

/* Ends DTL and MPI. Gives main's result. */
int test_finish(void);

/* Ends the test as skipped. Every rank calls it. */
_Noreturn void test_skip(const char *why);

/* Whether threads other than the main one may call DTL concurrently. */
int test_threads_allowed(void);

/* The next of a seeded sequence of 64-bit values. */
uint64_t test_random(uint64_t *state);

#endif
