#include "comm/demand.h"

#include "allocator/capacity.h"
#include "allocator/stock.h"
#include "comm/node.h"
#include "util/error.h"
#include "util/log.h"
#include "util/size_text.h"

static pthread_once_t limit_read = PTHREAD_ONCE_INIT;
static size_t limit;
static uint64_t group;

static void read_limit(void)
{
    limit = capacity_total();
    group = capacity_group();
}

static struct demand *own_demand(void)
{
    pthread_once(&limit_read, read_limit);
    node.own->control->demand.group = group;
    return &node.own->control->demand;
}

struct totals {
    size_t held;
    size_t requested;
};

static struct totals add_up(void)
{
    struct totals totals = {0, 0};
    for (int i = 0; i < node.size; i++) {
        const struct demand *demand = &node.neighbours[i].control->demand;
        if (demand->group == group) {
            totals.held += demand->held;
            totals.requested += demand->requested;
        }
    }
    return totals;
}

void demand_note_held(void)
{
    static atomic_flag said = ATOMIC_FLAG_INIT;
    if (node.size == 1)
        return;
    size_t own = stock_ordinary_bytes();
    size_t before = atomic_exchange(&own_demand()->held, own);
    size_t all = add_up().held;
    /* The allocator has warned a rank that passes the limit by itself. */
    if (own > before && own <= limit && all > limit)
        log_warn_once(&said,
                      "the ranks of this node have allocated %s in all and may use only %s, so "
                      "touching all of it would end in the OOM killer; allocate less or use more "
                      "nodes",
                      SIZE_TEXT(all), SIZE_TEXT(limit));
}

void demand_announce(size_t bytes)
{
    /* Most commits bring nothing, and so leave the line in the neighbours' caches. */
    if (node.own->control->demand.requested != bytes)
        own_demand()->requested = bytes;
}

dtl_status demand_check(void)
{
    size_t own = node.own->control->demand.requested;
    size_t all = own > 0 ? add_up().requested : 0;
    if (all == own || capacity_check(all) == DTL_OK)
        return DTL_OK;
    return fail(DTL_ERR_NO_MEMORY, "by the ranks of this node together, %s", error_cause());
}
