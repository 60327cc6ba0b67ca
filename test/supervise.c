/*
 * supervise SECONDS COMMAND...
 *
 * Runs a command under a time limit, then ends every process that it left. timeout(1) cannot do
 * that: MPI launchers put ranks in sessions of their own. As a subreaper we inherit each orphan, so
 * we need signal only our own children. The exit status is the command's, or 124 after the limit.
 */
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TIMED_OUT = 124, CANNOT_RUN = 125, SIGNALLED = 128, GRACE_SECONDS = 2 };

/* 0 if the process is gone. */
static long parent_of(long process)
{
    char text[512];
    snprintf(text, sizeof text, "/proc/%ld/stat", process);
    FILE *file = fopen(text, "r");
    if (!file)
        return 0;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    const char *name_end = strrchr(text, ')');
    return name_end ? strtol(name_end + strlen(") S "), NULL, 10) : 0;
}

static void kill_children(void)
{
    DIR *processes = opendir("/proc");
    if (!processes) {
        perror("supervise: /proc");
        exit(CANNOT_RUN);
    }
    for (const struct dirent *entry; (entry = readdir(processes));) {
        long process = strtol(entry->d_name, NULL, 10);
        if (process > 0 && parent_of(process) == getpid())
            kill((pid_t)process, SIGKILL);
    }
    closedir(processes);
}

/* Each death hands us that child's children. */
static void end_descendants(void)
{
    while (waitpid(-1, NULL, WNOHANG) >= 0) {
        kill_children();
        waitpid(-1, NULL, 0);
    }
}

/* Gives the signal that ended the wait: SIGCHLD, with *status set, if the command ended. */
static int await(pid_t command, const sigset_t *signals, unsigned seconds, int *status)
{
    alarm(seconds);
    for (;;) {
        int received = sigwaitinfo(signals, NULL);
        if (received > 0 && received != SIGCHLD)
            return received;
        for (pid_t ended; (ended = waitpid(-1, status, WNOHANG)) > 0;)
            if (ended == command)
                return SIGCHLD;
    }
}

static pid_t start(char **command, const sigset_t *signals)
{
    sigset_t before;
    sigprocmask(SIG_BLOCK, signals, &before);
    pid_t child = prctl(PR_SET_CHILD_SUBREAPER, 1L) == 0 ? fork() : -1;
    if (child > 0)
        return child;
    if (child == 0) {
        sigprocmask(SIG_SETMASK, &before, NULL);
        execvp(command[0], command);
    }
    perror(command[0]);
    _exit(CANNOT_RUN);
}

int main(int argc, char **argv)
{
    char *end = NULL;
    long seconds = argc > 2 ? strtol(argv[1], &end, 10) : 0;
    if (seconds <= 0 || *end) {
        fputs("usage: supervise SECONDS COMMAND...\n", stderr);
        return CANNOT_RUN;
    }
    const int awaited[] = {SIGCHLD, SIGALRM, SIGINT, SIGTERM, SIGHUP};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < sizeof awaited / sizeof *awaited; i++)
        sigaddset(&signals, awaited[i]);

    int status = 0;
    pid_t command = start(argv + 2, &signals);
    int cause = await(command, &signals, (unsigned)seconds, &status);
    if (cause != SIGCHLD) {
        kill(command, SIGTERM); /* lets a launcher remove its files */
        await(command, &signals, GRACE_SECONDS, &status);
    }
    end_descendants();
    if (cause != SIGCHLD)
        return cause == SIGALRM ? TIMED_OUT : SIGNALLED + cause;
    return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
}
