#include "comm/transport/mpi/window_choice.h"

#include "allocator/allocator.h"
#include "allocator/pages/pinning.h"
#include "comm/team/agree.h"
#include "comm/transport/mpi/findings.h"
#include "comm/transport/mpi/segment_window.h"
#include "comm/transport/mpi/window_pool.h"

/* In the order in which one member's wish prevails over another's. */
enum new_window { NO_NEW_WINDOW, SHARED_WINDOW, OWN_WINDOW };

static enum new_window wish_for(const struct memory *memory, const struct team *team)
{
    if (memory->kind == MEMORY_ARRAY && allocator_settings()->fixed_heap)
        return NO_NEW_WINDOW; /* it would register part of the heap again */
    if (memory->has_own_pages)
        return OWN_WINDOW;
    if (!memory->is_remote || !segment_window_is_wanted(memory->segment))
        return NO_NEW_WINDOW;
    /* A shared window lasts until finalize, and a smaller team may not. */
    return team == team_world() ? SHARED_WINDOW : OWN_WINDOW;
}

static dtl_status make_own(const struct memory *memory, struct team *team, struct window *reserved,
                           struct window **window)
{
    struct span range = memory_span(memory);
    dtl_status status =
        found_pinning() ? agree(team, OPERATION_COMMIT, pinning_prepare(&range)) : DTL_OK;
    if (status != DTL_OK) {
        window_unreserve(reserved);
        return status;
    }
    status = window_create(team, memory->id, memory->data, memory->bytes, &reserved);
    *window = reserved;
    return status == DTL_OK && reserved ? window_open(reserved) : status;
}

dtl_status window_for_commit(const struct memory *memory, struct team *team, dtl_status own,
                             struct window **window)
{
    enum { WISH, LACKS_WINDOW };
    *window = NULL;
    struct window *reserved =
        memory->kind == MEMORY_ARRAY ? window_reserve(team) : window_reserve_extra();
    struct votes votes = {{[WISH] = (int32_t)wish_for(memory, team), [LACKS_WINDOW] = !reserved}};
    /* MPI_Win_create cannot time out, and a member may have given up since the last agreement. */
    dtl_status status = agree_on(team, OPERATION_COMMIT, 0, own, &votes);
    if (status != DTL_OK || votes.values[LACKS_WINDOW] || votes.values[WISH] == NO_NEW_WINDOW) {
        window_unreserve(reserved);
        return status;
    }
    if (votes.values[WISH] == OWN_WINDOW)
        return make_own(memory, team, reserved, window);
    return segment_window_share(segment_window_is_wanted(memory->segment) ? memory->segment : NULL,
                                reserved);
}
