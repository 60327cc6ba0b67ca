#include "runtime/array_handle.h"

#include <pthread.h>
#include <stdlib.h>

enum { SLAB_HANDLES = 256 };

struct slab {
    struct slab *next;
    dtl_array handles[SLAB_HANDLES];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct slab *slabs;
static dtl_array *oldest_freed;
static dtl_array **end_of_freed = &oldest_freed;
static size_t freed_count;

static void enqueue(dtl_array *array)
{
    *array = (dtl_array){.state = ARRAY_FREED};
    *end_of_freed = array;
    end_of_freed = &array->next_freed;
    freed_count++;
}

static void add_slab(void)
{
    struct slab *slab = malloc(sizeof *slab);
    if (!slab)
        return;
    slab->next = slabs;
    slabs = slab;
    for (size_t i = 0; i < SLAB_HANDLES; i++)
        enqueue(&slab->handles[i]);
}

dtl_array *array_handle_take(void)
{
    dtl_array *array = NULL;
    pthread_mutex_lock(&lock);
    if (freed_count < SLAB_HANDLES / 2)
        add_slab();
    if (freed_count > 1) { /* the last one stays, since end_of_freed points into it */
        array = oldest_freed;
        oldest_freed = array->next_freed;
        freed_count--;
    }
    pthread_mutex_unlock(&lock);
    return array;
}

void array_handle_return(dtl_array *array)
{
    pthread_mutex_lock(&lock);
    enqueue(array);
    pthread_mutex_unlock(&lock);
}

void array_handles_return_all(void)
{
    for (struct slab *slab = slabs; slab; slab = slab->next)
        for (size_t i = 0; i < SLAB_HANDLES; i++)
            if (slab->handles[i].state != ARRAY_FREED)
                array_handle_return(&slab->handles[i]);
}
