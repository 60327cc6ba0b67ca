/* The mpi transport: one-sided calls on windows. This file has its life, and its keys. */
#include "comm/progress/progress.h"
#include "comm/team/agree.h"
#include "comm/transport/mpi/atomic.h"
#include "comm/transport/mpi/attach.h"
#include "comm/transport/mpi/datatype.h"
#include "comm/transport/mpi/findings.h"
#include "comm/transport/mpi/flush.h"
#include "comm/transport/mpi/probe.h"
#include "comm/transport/mpi/segment_window.h"
#include "comm/transport/mpi/serialized_atomic.h"
#include "comm/transport/mpi/transfer.h"
#include "comm/transport/mpi/window_choice.h"
#include "comm/transport/mpi/window_pool.h"
#include "comm/transport/mpi/workarounds.h"

extern const struct transport mpi_transport;

/*
 * A key is a kind of window and a number: of a shared window, or the log of the owner's
 * page size.
 */
enum key_kind { KEY_SEGMENTS, KEY_PROGRAM, KEY_OWN, KEY_SHARED, KEY_KINDS };

_Static_assert(MOST_SHARED_WINDOWS <= (1 << TRANSPORT_KEY_BITS) / KEY_KINDS, "a key has room");

static enum key_kind kind_of(unsigned key)
{
    return (enum key_kind)(key % KEY_KINDS);
}

static unsigned number_of(unsigned key)
{
    return key % (1 << TRANSPORT_KEY_BITS) / KEY_KINDS;
}

static struct registration registered(const struct memory *memory, enum key_kind kind,
                                      unsigned number)
{
    return (struct registration){.transport = &mpi_transport,
                                 .key = number * KEY_KINDS + kind,
                                 .data = memory->data,
                                 .bytes = memory->bytes};
}

static dtl_status open_transport(const struct comm_settings *settings, struct capabilities *can)
{
    can->report = (struct network_report){
        "registration does not pin memory, as there are no windows", "MPI's atomics are unused"};
    dtl_status status = windows_start(settings->max_windows);
    if (status != DTL_OK || !window_for_segments())
        return status;
    if (workarounds()->crashes_on_own_swap)
        status = agree(team_world(), OPERATION_INIT, serialized_atomics_start());
    if (status == DTL_OK)
        status = probe_network(settings);
    can->is_usable = can->needs_key = true;
    findings_conclude(settings, can);
    progress_note_served_by_mpi();
    return status;
}

static void close_transport(void)
{
    windows_stop();
    segment_windows_forget();
}

static dtl_status register_program(const struct memory *memory, struct registration *made)
{
    struct registration held = registered(memory, KEY_PROGRAM, 0);
    held.undo = UNDO_ALONE;
    segment_windows_trim();
    dtl_status status = mpi_call_check("registering memory");
    if (status == DTL_OK)
        status = attachment_hold((uintptr_t)memory->data, memory->bytes, &held.bytes);
    if (status == DTL_OK)
        *made = held;
    return status;
}

static dtl_status register_alone(const struct memory *memory, struct registration *made)
{
    if (!memory->is_remote)
        return DTL_OK;
    if (memory->kind == MEMORY_PROGRAM)
        return register_program(memory, made);
    struct reach reach = {.way = BY_ITS_SEGMENT};
    dtl_status status = memory->kind == MEMORY_TABLE
                            ? window_attach(window_for_segments(), memory->data, memory->bytes)
                            : segment_window_cover(memory, &reach);
    if (status != DTL_OK || reach.way == BY_NO_WINDOW)
        return status;
    *made = registered(memory, reach.way == BY_SHARED_WINDOW ? KEY_SHARED : KEY_SEGMENTS,
                       reach.shared_number);
    if (reach.way == BY_OWN_ATTACHMENT) {
        made->undo = UNDO_ALONE;
        made->data = memory_span(memory).data;
    }
    return DTL_OK;
}

static dtl_status register_together(const struct memory *memory, struct team *team, dtl_status own,
                                    struct registration *made)
{
    struct window *window;
    dtl_status status = window_for_commit(memory, team, own, &window);
    if (window) {
        *made = registered(memory, KEY_OWN, (unsigned)__builtin_ctzl(small_page_size()));
        made->undo = UNDO_TOGETHER;
        made->state = window;
    }
    return status;
}

static void deregister(const struct registration *registration)
{
    if (kind_of(registration->key) == KEY_OWN)
        window_destroy(registration->state);
    else if (kind_of(registration->key) == KEY_PROGRAM)
        attachment_release((uintptr_t)registration->data);
    else
        window_detach(window_for_segments(), registration->data);
}

/* MPI keeps the connections. An endpoint is a rank of the window's communicator. */
static bool connect_to(int rank, uintptr_t *endpoint)
{
    *endpoint = (uintptr_t)rank;
    return true;
}

static bool resolve(const struct place *place, enum purpose purpose, struct target *target)
{
    enum key_kind kind = kind_of(place->key);
    if (kind == KEY_OWN) {
        const struct window *window = target->key = place->state;
        uint64_t start = place->address - place->region_offset;
        target->address -= round_down(start, (size_t)1 << number_of(place->key));
        target->endpoint = (uintptr_t)team_rank_of(window->team, place->rank);
    } else if (kind == KEY_SHARED) {
        target->key = segment_window_shared(number_of(place->key));
        target->address = place->segment_offset;
    } else {
        target->key = kind == KEY_PROGRAM ? window_for_registrations() : window_for_segments();
    }
    if (purpose == FOR_ATOMICS && workarounds()->crashes_on_own_swap)
        target->transport = &serialized_atomic_transport;
    return true;
}

const struct transport mpi_transport = {
    .name = "mpi",
    .open = open_transport,
    .close = close_transport,
    .register_alone = register_alone,
    .register_together = register_together,
    .deregister = deregister,
    .trim = segment_windows_trim,
    .connect = connect_to,
    .resolve = resolve,
    .admit = mpi_call_check,
    .put = mpi_put,
    .get = mpi_get,
    .atomic = mpi_atomic,
    .compare_swap = mpi_compare_swap,
    .move = mpi_move,
    .update = mpi_update,
    .flush = flush_windows,
    .flush_target = flush_window_of,
    .fence = fence_windows,
};
