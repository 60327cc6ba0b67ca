#include "allocator/thread_cache.h"

#include "util/backoff.h"

#include <linux/membarrier.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Stands for the cache of any thread that has none. Never open. */
static struct thread_cache no_cache;

FAST_THREAD_LOCAL struct thread_cache *this_thread_cache = &no_cache;

/* Guards the list, and keeps a thread's exit from crossing a stop. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct thread_cache *caches;
static pthread_key_t exit_key;
static bool has_exit_key;

static pthread_once_t classes_numbered = PTHREAD_ONCE_INIT;
static uint8_t class_of_quanta[COUNT_OF(no_cache.class_of_quanta)];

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

static void number_classes(void)
{
    uint8_t size_class = 0;
    size_t class_bytes = 0;
    for (size_t quanta = 0; quanta < COUNT_OF(class_of_quanta); quanta++) {
        size_t bytes = max_size(quanta, 1) * CACHE_QUANTUM;
        if (bytes > class_bytes) {
            class_bytes = arena_round_size(bytes, 0);
            size_class++;
        }
        class_of_quanta[quanta] = size_class;
    }
}

uint8_t thread_cache_class(size_t bytes)
{
    pthread_once(&classes_numbered, number_classes);
    return class_of_quanta[(bytes + CACHE_QUANTUM - 1) / CACHE_QUANTUM];
}

static void create_cache(void)
{
    size_t bytes = round_up(sizeof(struct thread_cache), CACHE_LINE);
    struct thread_cache *cache = aligned_alloc(CACHE_LINE, bytes);
    if (!cache)
        return;
    memset(cache, 0, bytes);
    pthread_once(&classes_numbered, number_classes);
    memcpy(cache->class_of_quanta, class_of_quanta, sizeof class_of_quanta);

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
    if (cache == &no_cache || !thread_cache_enter(cache))
        return NULL;
    if (cache->open && cache->node == node)
        return cache;
    close_cache(cache);
    cache->behind = arena_cache_create();
    cache->node = node;
    cache->open = true;
    return cache;
}

bool thread_cache_ends_with(unsigned size_class, const void *data)
{
    struct thread_cache *cache = this_thread_cache;
    if (!thread_cache_enter(cache))
        return false;
    bool found = block_stack_ends_with(&cache->stacks[size_class], data);
    thread_cache_leave(cache);
    return found;
}

void thread_cache_close(void)
{
    struct thread_cache *cache = this_thread_cache;
    if (!thread_cache_enter(cache))
        return;
    close_cache(cache);
    thread_cache_leave(cache);
}

static bool fence_every_thread(void)
{
    return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0 &&
           syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0;
}

void thread_caches_reclaim(void)
{
    pthread_mutex_lock(&lock);
    for (struct thread_cache *cache = caches; cache; cache = cache->next)
        cache->seized = true;
    /* After the fence an owner either sees the seizure or is seen to have entered. */
    bool fenced = caches && fence_every_thread();
    for (struct thread_cache *cache = caches; cache; cache = cache->next) {
        /* Pairs with the release in thread_cache_leave. */
        while (fenced && atomic_load_explicit(&cache->entered, memory_order_acquire))
            backoff_yield();
        if (fenced || cache == this_thread_cache)
            close_cache(cache);
        cache->seized = false;
    }
    pthread_mutex_unlock(&lock);
}

void thread_caches_close(void)
{
    pthread_mutex_lock(&lock);
    for (struct thread_cache *cache = caches; cache; cache = cache->next)
        close_cache(cache);
    pthread_mutex_unlock(&lock);
}
