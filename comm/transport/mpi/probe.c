#include "comm/transport/mpi/probe.h"

#include "allocator/os/mapping.h"
#include "comm/base/word.h"
#include "comm/region/locate.h"
#include "comm/team/agree.h"
#include "comm/transport/mpi/flush.h"
#include "comm/transport/mpi/mpi.h"

#include <dtl/runtime.h>

#include <stdio.h>
#include <sys/mman.h>

enum { TYPE_COUNT = DTL_DOUBLE + 1, OP_COUNT = DTL_LOAD + 1 };

/* The words of one trial, by number. Those of a bulk update are a run of two, and one apart. */
enum { FETCHED, UNFETCHED, SWAPPED, FIRST_OF_BULK, LAST_OF_BULK = FIRST_OF_BULK + 3, TRIAL_WORDS };
enum { BULK_WORDS = 3, TRIAL_BYTES = TRIAL_WORDS * sizeof(union word) };

_Static_assert(TYPE_COUNT *OP_COUNT *TRIAL_BYTES <= 4096, "the trials fit in a page");

/* Zeroed, nothing is amiss. The ranks' findings are merged by a bitwise or. */
struct findings {
    uint8_t pins;
    uint8_t distrusts_all;
    uint8_t wrong_ops[ATOMIC_FORM_COUNT][TYPE_COUNT];
};

static struct findings found;

bool probe_found_pinning(void)
{
    return found.pins;
}

int dtl_registration_pins(void)
{
    return world.size > 0 && found.pins;
}

bool probe_trusts_atomics(void)
{
    return window_for_segments() && !found.distrusts_all;
}

bool probe_trusts_atomic(enum atomic_form form, dtl_type type, dtl_op op)
{
    return !(found.wrong_ops[form][type] >> op & 1);
}

void probe_forget(void)
{
    found = (struct findings){0};
}

/* The two values differ in sign and in both halves, and no two operations give the same result. */
static union word sample(dtl_type type, bool is_operand)
{
    union word value = {.u64 = 0};
    if (type == DTL_FLOAT)
        value.f32 = is_operand ? -2.25F : 6.5F;
    else if (type == DTL_DOUBLE)
        value.f64 = is_operand ? -2.25 : 6.5;
    else if (word_bytes(type) == 4)
        value.u32 = is_operand ? 0xa00000f6 : 0x3000003c;
    else
        value.u64 = is_operand ? 0xa00000f6900000e5 : 0x3000003c50000033;
    return value;
}

static size_t offset_of(dtl_type type, dtl_op op, unsigned word)
{
    return ((size_t)type * OP_COUNT + op) * TRIAL_BYTES + word * word_bytes(type);
}

static struct target word_at(struct target page, dtl_type type, dtl_op op, unsigned word)
{
    page.displacement += offset_of(type, op, word);
    page.bytes = word_bytes(type);
    return page;
}

/* What an origin gives to a trial and gets from it. MPI may use it until the flush. */
struct trial {
    dtl_type type;
    dtl_op op;
    bool was_refused;
    char operands[BULK_WORDS * sizeof(union word)];
    char bulk_old[BULK_WORDS * sizeof(union word)];
    union word fetched, swapped;
};

static size_t prepare_trials(char *page, struct trial *trials)
{
    size_t count = 0;
    for (unsigned index = 0; index < TYPE_COUNT * OP_COUNT; index++) {
        struct trial trial = {.type = (dtl_type)(index / OP_COUNT),
                              .op = (dtl_op)(index % OP_COUNT)};
        if (!word_supports(trial.type, trial.op))
            continue;
        for (unsigned word = 0; word < TRIAL_WORDS; word++)
            word_write(page + offset_of(trial.type, trial.op, word), trial.type,
                       sample(trial.type, false));
        for (size_t word = 0; word < BULK_WORDS; word++)
            word_write(trial.operands + word * word_bytes(trial.type), trial.type,
                       sample(trial.type, true));
        trials[count++] = trial;
    }
    return count;
}

/* Through the transport's own calls, which until the findings are merged go round nothing. */
static dtl_status issue(struct target page, struct trial *trial)
{
    dtl_type type = trial->type;
    dtl_op op = trial->op;
    struct target at = word_at(page, type, op, FETCHED);
    dtl_status status = mpi_atomic(&at, type, op, trial->operands, &trial->fetched);
    at = word_at(page, type, op, UNFETCHED);
    status = first_error(status, mpi_atomic(&at, type, op, trial->operands, NULL));
    struct extent bulk[] = {{offset_of(type, op, FIRST_OF_BULK), 2 * word_bytes(type)},
                            {offset_of(type, op, LAST_OF_BULK), word_bytes(type)}};
    status = first_error(status, mpi_update(&page, (struct extents){bulk, COUNT_OF(bulk)}, type, op,
                                            trial->operands, trial->bulk_old));
    if (op != DTL_SWAP)
        return status;
    union word first = sample(type, false);
    at = word_at(page, type, op, SWAPPED);
    return first_error(status,
                       mpi_compare_swap(&at, type, &first, trial->operands, &trial->swapped));
}

static bool holds(const void *word, dtl_type type, union word value)
{
    return word_read(word, type).u64 == value.u64;
}

/* Judges the old values that this rank fetched, and what its peer did to `page`. */
static void judge(const char *page, const struct trial *trial, struct findings *own)
{
    dtl_type type = trial->type;
    dtl_op op = trial->op;
    union word before = sample(type, false);
    union word after = word_combine(type, op, before, sample(type, true));
    bool is_right[TRIAL_WORDS];
    for (unsigned word = 0; word < TRIAL_WORDS; word++)
        is_right[word] = holds(page + offset_of(type, op, word), type, after);
    bool forms[ATOMIC_FORM_COUNT] = {
        [ON_ONE_WORD] =
            is_right[FETCHED] && is_right[UNFETCHED] && holds(&trial->fetched, type, before),
        [ON_MANY_WORDS] =
            is_right[FIRST_OF_BULK] && is_right[FIRST_OF_BULK + 1] && is_right[LAST_OF_BULK],
    };
    forms[FETCHING_MANY_WORDS] = forms[ON_MANY_WORDS];
    for (size_t word = 0; word < BULK_WORDS; word++)
        forms[FETCHING_MANY_WORDS] &=
            holds(trial->bulk_old + word * word_bytes(type), type, before);
    for (int form = 0; form < ATOMIC_FORM_COUNT; form++)
        own->wrong_ops[form][type] |= (uint8_t)((!forms[form] || trial->was_refused) << op);

    /* The loop that stands in for a wrong operation is made of these two. */
    if (op == DTL_LOAD)
        own->distrusts_all |= !forms[ON_ONE_WORD];
    if (op == DTL_SWAP)
        own->distrusts_all |= !is_right[SWAPPED] || !holds(&trial->swapped, type, before);
}

/* Collective. Each rank tries every operation on `page` of the next, which `window` reaches. */
static dtl_status try_atomics(struct window *window, char *page, dtl_status own,
                              struct findings *findings)
{
    struct trial trials[TYPE_COUNT * OP_COUNT];
    size_t count = own == DTL_OK ? prepare_trials(page, trials) : 0;
    dtl_status status = agree(team_world(), OPERATION_INIT, own);
    if (status != DTL_OK)
        return status;
    int next = (world.rank + 1) % world.size;
    uint64_t displacement = 0;
    if (window == window_for_segments()) {
        displacement = (uintptr_t)page;
        REQUIRE_MPI(MPI_Sendrecv_replace, &displacement, 1, MPI_UINT64_T,
                    (world.rank + world.size - 1) % world.size, 0, next, 0, world.comm,
                    MPI_STATUS_IGNORE);
    }
    for (size_t i = 0; i < count; i++)
        trials[i].was_refused =
            issue(target_attached(window, next, displacement, 0), &trials[i]) != DTL_OK;
    status = agree(team_world(), OPERATION_INIT, flush_before_return(next));
    for (size_t i = 0; i < count; i++)
        judge(page, &trials[i], findings);
    return status;
}

static bool is_resident(char *page)
{
    unsigned char state = 0;
    return mincore(page, 1, &state) != 0 || state & 1; /* in doubt, pinning is the safe answer */
}

/* The scratch memory, in pages. Each kind of window gets one of trials and one that is untouched.
 */
enum { ATTACHED_PAGE = 0, CREATED_PAGE = 2, SCRATCH_PAGES = 4 };

static dtl_status try_windows(char *scratch, struct findings *findings)
{
    size_t page = small_page_size();
    char *attached = scratch + ATTACHED_PAGE * page;
    char *created = scratch + CREATED_PAGE * page;
    struct window *window = window_reserve_extra();
    dtl_status status = window_create_and_open(DTL_OK, 0, created, 2 * page, &window);
    if (status != DTL_OK)
        return status;
    dtl_status own = window_attach(window_for_segments(), attached, 2 * page);
    bool is_attached = own == DTL_OK;
    if (world.settings.atomics == ATOMICS_AUTO && world.size > 1)
        status = try_atomics(window ? window : window_for_segments(), window ? created : attached,
                             own, findings);
    else
        status = agree(team_world(), OPERATION_INIT, own);
    findings->pins = is_resident(attached + page) || is_resident(created + page);
    if (is_attached)
        window_detach(window_for_segments(), attached);
    if (window && status != DTL_ERR_TIMEOUT)
        window_destroy(window);
    return status;
}

static dtl_status find(struct findings *findings)
{
    struct mapping scratch = {0};
    dtl_status status =
        agree(team_world(), OPERATION_INIT,
              mapping_create("dtl-probe", SCRATCH_PAGES * small_page_size(), false, &scratch));
    if (status == DTL_OK)
        status = try_windows(scratch.base, findings);
    if (status != DTL_ERR_TIMEOUT) /* or a late peer would still reach it */
        mapping_destroy(&scratch);
    if (status == DTL_OK)
        REQUIRE_MPI(MPI_Allreduce, MPI_IN_PLACE, findings, sizeof *findings, MPI_BYTE, MPI_BOR,
                    world.comm);
    return status;
}

dtl_status probe_network(void)
{
    const struct comm_settings *settings = &world.settings;
    struct findings findings = {0};
    if (!window_for_segments())
        return DTL_OK;
    bool is_told = settings->pinning != PINNING_AUTO && settings->atomics != ATOMICS_AUTO;
    dtl_status status = is_told ? DTL_OK : find(&findings);
    if (settings->pinning != PINNING_AUTO)
        findings.pins = settings->pinning == PINNING_ON;
    findings.distrusts_all |= settings->atomics == ATOMICS_BY_OWNER;
    found = findings;
    return status;
}

static void list_wrong_ops(char *text, size_t capacity)
{
    static const char *const types[] = {"int32", "uint32", "int64", "uint64", "float", "double"};
    static const char *const ops[] = {
        [DTL_ADD] = "add", [DTL_AND] = "and", [DTL_OR] = "or",     [DTL_XOR] = "xor",
        [DTL_MIN] = "min", [DTL_MAX] = "max", [DTL_SWAP] = "swap", [DTL_LOAD] = "load"};
    size_t length = 0;
    for (unsigned index = 0; index < TYPE_COUNT * OP_COUNT && length < capacity; index++)
        if (!probe_trusts_atomic(ON_ONE_WORD, index / OP_COUNT, index % OP_COUNT))
            length +=
                (size_t)snprintf(text + length, capacity - length, "%s%s %s", length ? ", " : "",
                                 types[index / OP_COUNT], ops[index % OP_COUNT]);
}

void probe_describe(struct probe_report *report)
{
    const struct comm_settings *settings = &world.settings;
    snprintf(report->pinning, sizeof report->pinning, "registration %s memory%s",
             found.pins ? "pins" : "does not pin",
             !window_for_segments()              ? ", as there are no windows"
             : settings->pinning != PINNING_AUTO ? ", says DTL_PINNING"
                                                 : "");
    char wrong[sizeof report->atomics - 64] = "";
    list_wrong_ops(wrong, sizeof wrong);
    const char *verdict = !window_for_segments() ? "unused, as there are no windows"
                          : settings->atomics == ATOMICS_BY_OWNER ? "unused, says DTL_ATOMICS"
                          : settings->atomics == ATOMICS_BY_MPI   ? "right, says DTL_ATOMICS"
                          : world.size == 1                       ? "unused by a job of one rank"
                          : found.distrusts_all ? "wrong, so owners apply them all"
                          : wrong[0]            ? "right, but for these, which DTL goes round: "
                                                : "right";
    snprintf(report->atomics, sizeof report->atomics, "MPI's atomics are %s%s", verdict,
             found.distrusts_all ? "" : wrong);
}
