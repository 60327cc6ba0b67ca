/* Checks, with DTL's heap in use, that the C library still provides malloc and its kin. */
#include <dtl.h>

#include <dlfcn.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/shm.h>

/* `called` is what this program's own calls reach, and `name` what every library's do. */
static int replaced(const char *name, void *called)
{
    void *original = dlsym(dlopen("libc.so.6", RTLD_LAZY), name);
    if (called == original && dlsym(RTLD_DEFAULT, name) == original)
        return 0;
    fprintf(stderr, "%s is not the C library's\n", name);
    return 1;
}

#define REPLACED(function) replaced(#function, (void *)(function))

int main(void)
{
    void *block;
    if (dtl_init() || dtl_heap_alloc(100, &block))
        return 1;
    int count = REPLACED(malloc) + REPLACED(calloc) + REPLACED(realloc) + REPLACED(free) +
                REPLACED(posix_memalign) + REPLACED(aligned_alloc) + REPLACED(malloc_usable_size) +
                REPLACED(shmget);
    return dtl_heap_free(block) || dtl_finalize() || count > 0;
}
