#include "comm/rma/transfer.h"

#include "comm/region/locate.h"
#include "comm/transport/shm/shm.h"

#include <dtl/transfer.h>

#include <stdlib.h>

/* One of `from` and `to` is the local buffer, and the other NULL. */
static dtl_status start(dtl_gptr at, const char *from, char *to, size_t bytes,
                        struct requests *requests)
{
    struct target target;
    dtl_status status = locate(at, bytes, FOR_DATA, &target);
    if (status == DTL_OK && bytes > 0 && !from && !to)
        return fail(DTL_ERR_INVALID, "the local buffer is NULL; pass a valid address");
    for (size_t done = 0; done < bytes && status == DTL_OK;) {
        status = from ? target.transport->put(&target, from + done, requests)
                      : target.transport->get(to + done, &target, requests);
        done += target.bytes;
        if (status == DTL_OK && done < bytes)
            status = locate(gptr_advance(at, done), bytes - done, FOR_DATA, &target);
    }
    return status;
}

dtl_status transfer_start_put(dtl_gptr to, const void *from, size_t bytes,
                              struct requests *requests)
{
    return start(to, from, NULL, bytes, requests);
}

dtl_status transfer_start_get(void *to, dtl_gptr from, size_t bytes, struct requests *requests)
{
    return start(from, NULL, to, bytes, requests);
}

static dtl_status run_to_end(dtl_gptr at, const void *from, void *to, size_t bytes)
{
    struct requests requests = {0};
    dtl_status status = start(at, from, to, bytes, &requests);
    return first_error(status, requests_finish(&requests));
}

dtl_status transfer_put(dtl_gptr to, const void *from, size_t bytes)
{
    return run_to_end(to, from, NULL, bytes);
}

/* The remote bytes, if a plain copy with `local` is all there is to do; it is then counted. */
static ALWAYS_INLINE char *map_for_copy(dtl_gptr at, const void *local, size_t bytes)
{
    char *mapped = locate_mapped(at, bytes, 0);
    if (unlikely(!mapped || !local || !counters_ready()))
        return NULL;
    shm_count_when_ready(1, bytes);
    return mapped;
}

SLOW_PATH static dtl_status put_unmapped(dtl_gptr to, const void *from, size_t bytes)
{
    return report("dtl_put", transfer_put(to, from, bytes));
}

static ALWAYS_INLINE dtl_status put(dtl_gptr to, const void *from, size_t bytes)
{
    char *mapped = map_for_copy(to, from, bytes);
    if (unlikely(!mapped))
        return put_unmapped(to, from, bytes);
    shm_copy(mapped, from, bytes);
    return DTL_OK;
}

SLOW_PATH static dtl_status put_any(dtl_gptr to, const void *from, size_t bytes)
{
    return put(to, from, bytes);
}

/* A word has a path of its own: with its size a constant, it makes no call and needs no frame. */
dtl_status dtl_put(dtl_gptr to, const void *from, size_t bytes)
{
    return likely(bytes == sizeof(uint64_t)) ? put(to, from, sizeof(uint64_t))
                                             : put_any(to, from, bytes);
}

SLOW_PATH static dtl_status get_unmapped(void *to, dtl_gptr from, size_t bytes)
{
    return report("dtl_get", run_to_end(from, NULL, to, bytes));
}

static ALWAYS_INLINE dtl_status get(void *to, dtl_gptr from, size_t bytes)
{
    const char *mapped = map_for_copy(from, to, bytes);
    if (unlikely(!mapped))
        return get_unmapped(to, from, bytes);
    shm_copy(to, mapped, bytes);
    return DTL_OK;
}

SLOW_PATH static dtl_status get_any(void *to, dtl_gptr from, size_t bytes)
{
    return get(to, from, bytes);
}

dtl_status dtl_get(void *to, dtl_gptr from, size_t bytes)
{
    return likely(bytes == sizeof(uint64_t)) ? get(to, from, sizeof(uint64_t))
                                             : get_any(to, from, bytes);
}

SLOW_PATH static dtl_status start_request(dtl_gptr at, const void *from, void *to, size_t bytes,
                                          dtl_request *request)
{
    if (!request)
        return start(at, from, to, bytes, NULL);
    struct requests requests = {.outlives_call = true};
    dtl_status status = start(at, from, to, bytes, &requests);
    struct requests *kept = status == DTL_OK && requests.count > 0 ? malloc(sizeof *kept) : NULL;
    if (kept)
        *kept = requests;
    else /* there is nothing to keep or nowhere to keep it, and finishing now is right for both */
        status = first_error(status, requests_finish(&requests));
    if (status == DTL_OK)
        request->opaque = kept;
    return status;
}

dtl_status dtl_put_start(dtl_gptr to, const void *from, size_t bytes, dtl_request *request)
{
    char *mapped = map_for_copy(to, from, bytes);
    if (unlikely(!mapped))
        return report(__func__, start_request(to, from, NULL, bytes, request));
    shm_copy(mapped, from, bytes);
    if (request)
        request->opaque = NULL;
    return DTL_OK;
}

dtl_status dtl_get_start(void *to, dtl_gptr from, size_t bytes, dtl_request *request)
{
    const char *mapped = map_for_copy(from, to, bytes);
    if (unlikely(!mapped))
        return report(__func__, start_request(from, NULL, to, bytes, request));
    shm_copy(to, mapped, bytes);
    if (request)
        request->opaque = NULL;
    return DTL_OK;
}

static dtl_status finish_request(dtl_request *request, double timeout)
{
    dtl_status status = world_check_running();
    if (status == DTL_OK)
        status = request ? wait_check_timeout(timeout) : fail_null("request");
    if (status != DTL_OK || !request->opaque)
        return status;
    struct waiter waiter = wait_for("a transfer", timeout);
    status = requests_wait(request->opaque, &waiter);
    if (status == DTL_OK) {
        free(request->opaque);
        request->opaque = NULL;
    }
    return status;
}

dtl_status dtl_wait(dtl_request *request, double timeout)
{
    return report_unless_timeout(__func__, finish_request(request, timeout));
}

dtl_status dtl_test(dtl_request *request, int *finished)
{
    dtl_status status = finished ? finish_request(request, 0) : fail_null("finished");
    if (status != DTL_OK && status != DTL_ERR_TIMEOUT)
        return report(__func__, status);
    *finished = status == DTL_OK;
    return DTL_OK;
}
