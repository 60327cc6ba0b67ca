/*
 * Ranks commit, use and free regions for ever, until the last kills itself with SIGKILL as many
 * microseconds into that loop as the argument says. Each first prints its process id, and the files
 * with a name that it has mapped for writing.
 */
#include "test/support/region.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void print_named_shared_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    CHECK(maps);
    for (char line[1024]; fgets(line, sizeof line, maps);)
        if (strstr(line, " rw-s ") && strchr(line, '/') && !strstr(line, "(deleted)") &&
            !strstr(line, "/mpich_shm_")) /* MPICH 5 leaves its own behind */
            printf("file %s", strchr(line, '/'));
    fclose(maps);
}

static void kill_self_after(long microseconds)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    struct itimerspec when = {.it_value = {microseconds / 1000000, microseconds % 1000000 * 1000}};
    CHECK_EQUAL(timer_create(CLOCK_MONOTONIC, &event, &timer), 0);
    CHECK_EQUAL(timer_settime(timer, 0, &when, NULL), 0);
}

int main(int argc, char **argv)
{
    CHECK_EQUAL(argc, 2);
    test_start();
    for (enum region_kind kind = 0; kind < REGION_KINDS; kind++)
        (void)test_region_open(kind, SMALL_ARRAY);
    printf("process %d\n", getpid());
    print_named_shared_mappings();
    fflush(stdout);
    CHECK_OK(dtl_barrier());

    if (dtl_rank() == dtl_size() - 1)
        kill_self_after(strtol(argv[1], NULL, 10));
    for (enum region_kind kind = 0;; kind = (kind + 1) % REGION_KINDS) {
        struct test_region region = test_region_open(kind, SMALL_ARRAY);
        CHECK_REMOTE(region.next, SMALL_ARRAY, next_rank());
        test_region_close(&region);
    }
}
