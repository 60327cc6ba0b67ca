/*
 * fork, system and popen harm no array, and a program that a rank runs inherits no file of DTL's.
 * layouts: solo mixed
 */
#include "test/support/region.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void fork_and_leave(void)
{
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0)
        _exit(7);
    int status;
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 7);
}

/* NOLINTBEGIN(cert-env33-c): these calls are what is tested. */
static void run_commands(void)
{
    CHECK_EQUAL(system("exit 0"), 0);
    FILE *listing = popen("ls -l /proc/self/fd/", "r");
    CHECK(listing);
    int lines = 0;
    for (char line[512]; fgets(line, sizeof line, listing); lines++)
        CHECK(!strstr(line, "memfd:dtl"));
    CHECK(lines > 3);
    CHECK_EQUAL(pclose(listing), 0);
}
/* NOLINTEND(cert-env33-c) */

int main(void)
{
    test_start();
    struct test_region regions[REGION_KINDS];
    for (enum region_kind kind = 0; kind < REGION_KINDS; kind++) {
        regions[kind] = test_region_open(kind, SMALL_ARRAY);
        CHECK_REMOTE(regions[kind].next, SMALL_ARRAY, next_rank());
    }
    fork_and_leave();
    run_commands();
    CHECK_OK(dtl_barrier());

    /* A page that was copied on write would now differ from the one that peers read. */
    for (enum region_kind kind = 0; kind < REGION_KINDS; kind++) {
        CHECK_PATTERN(regions[kind].data, SMALL_ARRAY, dtl_rank());
        pattern_fill(regions[kind].data, SMALL_ARRAY, 70);
        CHECK_OK(dtl_barrier());
        CHECK_REMOTE(regions[kind].next, SMALL_ARRAY, 70);
        test_region_close(&regions[kind]);
    }
    return test_finish();
}
