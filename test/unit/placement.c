/* NUMA nodes and policies, as far as a machine with one can show. test/numa has the rest. */
#include "allocator/array_pages.h"
#include "allocator/os/topology.h"
#include "test/support/allocator_test.h"

#include <errno.h>
#include <hwloc.h>
#include <linux/mempolicy.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static const dtl_placement policies[] = {DTL_PLACE_INTERLEAVE, DTL_PLACE_BLOCK, DTL_PLACE_LOCAL};

/* Two packages of two NUMA nodes of two CPUs. Number 2 has no memory and 0 is not allowed. */
static void describe_machine(const char *path)
{
    hwloc_topology_t machine;
    assert_int_equal(hwloc_topology_init(&machine), 0);
    assert_int_equal(hwloc_topology_set_flags(machine, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED), 0);
    assert_int_equal(hwloc_topology_set_synthetic(machine, "package:2 numa:2 pu:2"), 0);
    assert_int_equal(hwloc_topology_load(machine), 0);
    hwloc_get_obj_by_type(machine, HWLOC_OBJ_NUMANODE, 2)->attr->numanode.local_memory = 0;
    hwloc_nodeset_t allowed = hwloc_bitmap_alloc();
    hwloc_bitmap_set_range(allowed, 1, 3);
    assert_int_equal(hwloc_topology_allow(machine, NULL, allowed, HWLOC_ALLOW_FLAG_CUSTOM), 0);
    assert_int_equal(hwloc_topology_export_xml(machine, path, 0), 0);
    hwloc_bitmap_free(allowed);
    hwloc_topology_destroy(machine);
}

static void start_on_the_described_machine(void)
{
    char path[] = "/tmp/dtl-topology-XXXXXX";
    close(mkstemp(path));
    describe_machine(path);
    setenv("HWLOC_XMLFILE", path, 1);
    start_allocator(usual_settings());
    unlink(path);

    assert_int_equal(dtl_numa_nodes(), 4);
    assert_int_equal(topology_numa_count(), 2);
    for (unsigned cpu = 0; cpu < 8; cpu++)
        assert_int_equal(topology_numa(topology_numa_of_cpu(cpu))->number, cpu < 4 ? 1 : 3);
    struct span span;
    for (size_t i = 0; i < COUNT_OF(policies); i++)
        assert_ok(span_alloc(8 * MIB, &(dtl_alloc_options){.placement = policies[i]}, &span));
}

static void only_allowed_numa_nodes_with_memory_are_used(void **state)
{
    (void)state;
    assert_string_equal(pass_in_child(start_on_the_described_machine).messages, "");
}

static int policy_at(void *data)
{
    int mode;
    if (syscall(SYS_get_mempolicy, &mode, NULL, 0, data, MPOL_F_ADDR) != 0)
        skip();
    return mode;
}

static void a_policy_touches_nothing_and_ends_with_its_span(void **state)
{
    (void)state;
    for (int shared = 0; shared < 2; shared++) {
        struct allocator_settings settings = usual_settings();
        settings.shared = shared;
        start_allocator(settings);
        for (size_t i = 0; i < COUNT_OF(policies); i++) {
            struct span span;
            assert_ok(span_alloc(8 * MIB, &(dtl_alloc_options){.placement = policies[i]}, &span));
            assert_int_not_equal(policy_at(span.data + span.bytes - 1), MPOL_DEFAULT);
            assert_int_equal(page_info(span.data, span.bytes).resident_bytes, 0);
            span_free(&span);
            assert_int_equal(policy_at(span.data + span.bytes - 1), MPOL_DEFAULT);
        }
        allocator_stop();
    }
}

static void allocate_where_mbind_is_forbidden(void)
{
    refuse_system_call(SYS_mbind, -1, 0, EPERM);
    start_allocator(usual_settings());
    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        struct span span;
        assert_ok(span_alloc(MIB, &(dtl_alloc_options){.placement = policies[i]}, &span));
        span.data[0] = 1;
        span_free(&span);
    }
}

static void a_refused_mbind_warns_once(void **state)
{
    (void)state;
    struct outcome outcome = pass_in_child(allocate_where_mbind_is_forbidden);
    assert_contains(outcome.messages, "mbind failed (Operation not permitted)");
    assert_int_equal(occurrences(outcome.messages, "\n"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        allocator_test(only_allowed_numa_nodes_with_memory_are_used),
        allocator_test(a_policy_touches_nothing_and_ends_with_its_span),
        allocator_test(a_refused_mbind_warns_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
