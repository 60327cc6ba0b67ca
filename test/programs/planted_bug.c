/* planted_bug KIND: commits one error that a sanitizer must find, whatever it is told to ignore. */
#include "test/support/check.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char bytes[64];
static char *volatile shared = bytes; /* or the compiler drops stores that nothing reads */
static char *volatile block;
static volatile size_t size = sizeof bytes;
static volatile int number = INT_MAX;

static void *store(void *unused)
{
    number = 1;
    return unused;
}

/* A race inside the C library, where a put or a get would have it. */
static void *fill(void *unused)
{
    memset(shared, 1, size);
    return unused;
}

static void race(void *(*write_shared)(void *))
{
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, write_shared, NULL), 0);
    usleep(10000); /* ThreadSanitizer can miss accesses at the very same time */
    write_shared(NULL);
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
}

int main(int argc, char **argv)
{
    CHECK_EQUAL(argc, 2);
    test_start();
    if (strcmp(argv[1], "leak") == 0)
        for (int i = 0; i < 10; i++) /* a stale copy of a pointer may hide one */
            block = malloc(size);
    if (strcmp(argv[1], "overrun") == 0)
        memset(shared, 0, size + 1);
    if (strcmp(argv[1], "overflow") == 0)
        number = number + 1;
    if (strcmp(argv[1], "race") == 0)
        race(store);
    if (strcmp(argv[1], "copy-race") == 0)
        race(fill);
    return test_finish();
}
