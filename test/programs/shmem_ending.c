/* Ends in the way that its argument names. The last PE acts; the others wait for it. */
#include <mpi.h>
#include <shmem.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *way;
static long word, pair[2], sync_array[SHMEM_SYNC_SIZE];
static const long constant = 1;

static int is(const char *name)
{
    return strcmp(way, name) == 0;
}

static void misuse_memory(char *block)
{
    long on_stack = 0;
    if (is("stack"))
        shmem_long_p(&on_stack, 1, 0);
    if (is("constant"))
        shmem_long_p((long *)&constant, 2, 0);
    if (is("overrun"))
        shmem_getmem(&on_stack, block, (size_t)1 << 40, 0);
    if (is("overflow"))
        shmem_long_put(&word, &word, SIZE_MAX / 8 + 2, 0);
    if (is("stride"))
        shmem_long_iput(&word, pair, (ptrdiff_t)1 << 40, 1, 2, 0);
    if (is("null"))
        shmem_long_get(NULL, &word, 1, 0);
    if (is("unaligned"))
        shmem_int_atomic_inc((int *)(block + 1), 0);
    if (is("wait"))
        shmem_long_wait_until(&on_stack, SHMEM_CMP_EQ, 1);
    if (is("free"))
        shmem_free(block + 64);
}

static void misuse_numbers(void)
{
    if (is("pe"))
        shmem_long_g(&word, shmem_n_pes());
    if (is("negative-pe"))
        shmem_long_atomic_add(&word, 1, -1);
    if (is("context"))
        shmem_ctx_long_p(SHMEM_CTX_INVALID, &word, 1, 0);
    if (is("comparison"))
        shmem_long_test(&word, 99, 0);
    if (is("root"))
        shmem_long_broadcast(SHMEM_TEAM_WORLD, pair, &word, 1, 7);
    if (is("set"))
        shmem_barrier(0, 1, 9, sync_array);
    if (is("outsider"))
        shmem_barrier(0, 0, 1, sync_array);
    if (is("forever"))
        shmem_long_wait_until(&word, SHMEM_CMP_EQ, 1);
    if (is("lock"))
        shmem_clear_lock(&word);
}

static void say_goodbye(void)
{
    printf("goodbye"); /* with no newline, only a flush prints it */
    shmem_finalize();
}

/* As the destructor of a static C++ object, which was registered before shmem_init. */
static void clean_up(void)
{
    printf("cleaned up\n");
    if (is("global-exit-mpi"))
        MPI_Finalize();
    if (is("global-exit-barrier"))
        shmem_barrier_all();
}

static atomic_bool handlers_have_begun;

static void linger(void)
{
    handlers_have_begun = true;
    usleep(100000);
}

static void *exit_globally(void *status)
{
    atexit(linger);
    shmem_global_exit(*(int *)status);
    return NULL;
}

/* The main thread must not get to the end of main first, and give another status. */
static void finalize_while_a_thread_exits(int *status)
{
    pthread_t thread;
    pthread_create(&thread, NULL, exit_globally, status);
    while (!handlers_have_begun)
        usleep(1000);
    shmem_finalize();
    _exit(97);
}

int main(int argc, char **argv)
{
    way = argc > 1 ? argv[1] : "";
    int status = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (is("early"))
        shmem_long_p(&word, 1, 0);
    int exits_globally = strstr(way, "global-exit") == way;
    if (exits_globally)
        atexit(clean_up);
    start_pes(0);
    start_pes(0);
    int acts = shmem_my_pe() == shmem_n_pes() - 1;
    char *block = shmem_malloc(is("mismatch") ? 128 + (size_t)acts : 128);
    if (is("late") || is("after-mpi")) {
        is("late") ? shmem_finalize() : (void)MPI_Finalize();
        shmem_long_g(&word, 0);
    }
    if (is("return") && (acts || status == 0))
        return status;
    if (acts && exits_globally) {
        atexit(say_goodbye);
        shmem_global_exit(status);
    }
    if (acts && is("thread-exit"))
        finalize_while_a_thread_exits(&status);
    if (acts) {
        misuse_memory(block);
        misuse_numbers();
        shmem_global_exit(99); /* the mistake went unnoticed */
    }
    shmem_long_wait_until(&word, SHMEM_CMP_EQ, -1);
    return 98;
}
