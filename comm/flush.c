#include "comm/flush.h"

#include "comm/progress.h"
#include "comm/transport/staging.h"
#include "comm/world.h"

#include <dtl/transfer.h>

#include <pthread.h>

/* A window's unflushed_rank is one rank, FLUSH_EVERY_RANK once there are several, or this. */
enum { NO_RANK = -2 };

atomic_int unflushed_windows;

/* One flush at a time, so that none returns while another is still completing its operations. */
static pthread_mutex_t flush_lock = PTHREAD_MUTEX_INITIALIZER;
/* Never held across MPI, so threads go on issuing during a flush. */
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static struct window *unflushed;

void flush_watch(struct window *window)
{
    window->unflushed_rank = NO_RANK;
}

void flush_note(struct window *window, int rank)
{
    pthread_mutex_lock(&list_lock);
    if (window->unflushed_rank == NO_RANK) {
        window->unflushed_rank = rank;
        window->next_unflushed = unflushed;
        unflushed = window;
        unflushed_windows++;
    } else if (window->unflushed_rank != rank) {
        window->unflushed_rank = FLUSH_EVERY_RANK;
    }
    pthread_mutex_unlock(&list_lock);
}

static void unlist(struct window **link)
{
    (*link)->unflushed_rank = NO_RANK;
    *link = (*link)->next_unflushed;
}

void flush_forget(struct window *window)
{
    staging_finish();
    pthread_mutex_lock(&flush_lock);
    pthread_mutex_lock(&list_lock);
    struct window **link = &unflushed;
    while (*link && *link != window)
        link = &(*link)->next_unflushed;
    if (*link) {
        unlist(link);
        unflushed_windows--;
    }
    pthread_mutex_unlock(&list_lock);
    pthread_mutex_unlock(&flush_lock);
}

/* The windows that need a flush for `rank`. Counts those that will be clean after it. */
static struct window *take_work(int rank, int *unlisted)
{
    struct window *work = NULL;
    pthread_mutex_lock(&list_lock);
    for (struct window **link = &unflushed; *link;) {
        struct window *window = *link;
        bool all_of_it = rank == FLUSH_EVERY_RANK || rank == window->unflushed_rank;
        if (all_of_it ||
            (window->unflushed_rank == FLUSH_EVERY_RANK && team_rank_of(window->team, rank) >= 0)) {
            window->flushing_rank = all_of_it ? window->unflushed_rank : rank;
            window->next_flushing = work;
            work = window;
        }
        if (all_of_it) {
            unlist(link);
            ++*unlisted;
        } else {
            link = &window->next_unflushed;
        }
    }
    pthread_mutex_unlock(&list_lock);
    return work;
}

static dtl_status flush_window(const struct window *window)
{
    if (window->flushing_rank == FLUSH_EVERY_RANK)
        return CALL_MPI(MPI_Win_flush_all, window->handle);
    progress_wake(window->flushing_rank);
    return CALL_MPI(MPI_Win_flush, team_rank_of(window->team, window->flushing_rank),
                    window->handle);
}

dtl_status flush_windows(int rank)
{
    dtl_status status = DTL_OK;
    int unlisted = 0;
    pthread_mutex_lock(&flush_lock);
    for (struct window *window = take_work(rank, &unlisted); window;
         window = window->next_flushing) {
        if (status == DTL_OK)
            status = flush_window(window);
        if (status != DTL_OK)
            flush_note(window, window->flushing_rank);
    }
    unflushed_windows -= unlisted;
    pthread_mutex_unlock(&flush_lock);
    return status;
}

dtl_status flush_before_return(int rank)
{
    dtl_status status;
    for (int failures = 0; (status = flush_rank(rank)) == DTL_ERR_MPI;)
        gate_pause_or_end(++failures, "MPI would go on using the buffers of a failed call");
    return status;
}

dtl_status dtl_flush(int rank)
{
    if (unlikely((unsigned)rank >= (unsigned)world.size))
        return report(__func__, world_check_rank(rank));
    return report(__func__, flush_rank(rank));
}

static dtl_status flush_every_rank(void)
{
    return likely(world.size > 0) ? flush_rank(FLUSH_EVERY_RANK) : fail_not_running();
}

dtl_status dtl_flush_all(void)
{
    return report(__func__, flush_every_rank());
}

dtl_status dtl_fence(void)
{
    /* Stores need only be ordered. MPI has no way to order puts but to complete them. */
    atomic_thread_fence(memory_order_release);
    if (likely(world.size > 0 && unflushed_windows == 0))
        return DTL_OK;
    return report(__func__, flush_every_rank());
}
