#include "allocator/thread_cache.h"

#include <pthread.h>
#include <stdlib.h>

/* Stands for the cache of any thread that has none. Never written. */
static struct thread_cache no_cache;

FAST_THREAD_LOCAL struct thread_cache *this_thread_cache = &no_cache;

/* Guards the list, and keeps a thread's exit from crossing a stop. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct thread_cache *caches;
static pthread_key_t exit_key;
static bool has_exit_key;

static void close_cache(struct thread_cache *cache)
{
    if (!cache->open)
        return;
    for (struct block_stack *stack = cache->stacks; stack < cache->stacks + BLOCK_CLASS_LIMIT;
         stack++)
        while (stack->count > 0)
            arena_free(cache->behind, stack->blocks[--stack->count]);
    arena_cache_destroy(cache->behind);
    cache->bytes = 0;
    cache->open = false;
}

static void on_thread_exit(void *value)
{
    struct thread_cache *cache = value;
    pthread_mutex_lock(&lock);
    close_cache(cache);
    *cache->link = cache->next;
    if (cache->next)
        cache->next->link = cache->link;
    pthread_mutex_unlock(&lock);
    this_thread_cache = &no_cache;
    free(cache);
}

static void number_classes(struct thread_cache *cache)
{
    uint8_t class = 0;
    size_t class_bytes = 0;
    for (size_t quanta = 0; quanta < COUNT_OF(cache->class_of_quanta); quanta++) {
        size_t bytes = max_size(quanta, 1) * CACHE_QUANTUM;
        if (bytes > class_bytes) {
            class_bytes = arena_round_size(bytes, 0);
            class ++;
        }
        cache->class_of_quanta[quanta] = class;
    }
}

static void create_cache(void)
{
    size_t bytes = round_up(sizeof(struct thread_cache), CACHE_LINE);
    struct thread_cache *cache = aligned_alloc(CACHE_LINE, bytes);
    if (!cache)
        return;
    memset(cache, 0, bytes);
    number_classes(cache);

    pthread_mutex_lock(&lock);
    has_exit_key = has_exit_key || pthread_key_create(&exit_key, on_thread_exit) == 0;
    if (has_exit_key && pthread_setspecific(exit_key, cache) == 0) {
        cache->next = caches;
        cache->link = &caches;
        if (caches)
            caches->link = &cache->next;
        this_thread_cache = caches = cache;
    } else {
        free(cache);
    }
    pthread_mutex_unlock(&lock);
}

struct thread_cache *thread_cache_open(unsigned node)
{
    if (this_thread_cache == &no_cache)
        create_cache();
    struct thread_cache *cache = this_thread_cache;
    if (cache == &no_cache || (cache->open && cache->node == node))
        return cache;
    close_cache(cache);
    cache->behind = arena_cache_create();
    cache->node = node;
    cache->open = true;
    return cache;
}

void thread_cache_close(void)
{
    close_cache(this_thread_cache);
}

void thread_caches_close(void)
{
    pthread_mutex_lock(&lock);
    for (struct thread_cache *cache = caches; cache; cache = cache->next)
        close_cache(cache);
    pthread_mutex_unlock(&lock);
}
