/*
 * Usage: shmem_children old-kernel|this-kernel
 *
 * fork, system and popen work while the program's variables are registered, and the network still
 * sees those variables afterwards. Linked statically, so that DTL's own variables are among them.
 */
#include "test/support/check.h"

#include <shmem.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FORK_DISABLED = 0, FORK_UNNEEDED = 2 }; /* of libibverbs's enum ibv_fork_status */

static bool old_kernel;
static volatile int inherited = 7;
static int mailbox;

/*
 * libibverbs ignores RDMAV_FORK_SAFE where the kernel copies pinned pages on fork, as the guest's
 * does. This replaces the call by which it asks, to make it mark them MADV_DONTFORK instead.
 */
__attribute__((visibility("default"))) int ibv_is_fork_initialized(void)
{
    return old_kernel ? FORK_DISABLED : FORK_UNNEEDED;
}

static bool some_mapping_is_kept_from_children(void)
{
    FILE *smaps = fopen("/proc/self/smaps", "re");
    CHECK(smaps);
    bool found = false;
    for (char line[1024]; !found && fgets(line, sizeof line, smaps);)
        found = strstr(line, "VmFlags:") && strstr(line, " dc ");
    fclose(smaps);
    return found;
}

static void fork_and_read_variable(void)
{
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0)
        _exit(inherited);
    int status;
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    CHECK_EQUAL(WIFSIGNALED(status) ? WTERMSIG(status) : 0, 0);
    CHECK_EQUAL(WEXITSTATUS(status), inherited);
}

/* NOLINTBEGIN(cert-env33-c): these calls are what is tested. */
static void run_commands(void)
{
    int status = system("exit 5");
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 5);

    char line[16];
    FILE *output = popen("echo hello", "r");
    CHECK(output && fgets(line, sizeof line, output));
    CHECK(strcmp(line, "hello\n") == 0);
    CHECK_EQUAL(pclose(output), 0);
}
/* NOLINTEND(cert-env33-c) */

/* A page that was copied on write would differ from the one that the network card has. */
static void check_mailbox(int round)
{
    int next = (shmem_my_pe() + 1) % shmem_n_pes();
    mailbox = round;
    shmem_barrier_all();
    CHECK_EQUAL(shmem_int_g(&mailbox, next), round);
    shmem_int_p(&mailbox, -round, next);
    shmem_barrier_all();
    CHECK_EQUAL(mailbox, -round);
}

int main(int argc, char **argv)
{
    CHECK_EQUAL(argc, 2);
    old_kernel = strcmp(argv[1], "old-kernel") == 0;
    test_start();
    shmem_init();
    check_mailbox(1);
    CHECK_EQUAL(some_mapping_is_kept_from_children(), old_kernel);

    run_commands();
    check_mailbox(2);
    fork_and_read_variable();
    check_mailbox(3);
    shmem_finalize();
    return test_finish();
}
