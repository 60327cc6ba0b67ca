#include "allocator/os/topology.h"

#include "util/error.h"

#include <hwloc.h>
#include <sched.h>
#include <stdlib.h>

/* There only if the program uses OpenMP. */
extern int omp_get_num_procs(void) __attribute__((weak));

static hwloc_topology_t topology;
static hwloc_nodeset_t usable;
static struct numa_node nodes[TOPOLOGY_MAX_NUMA];
static hwloc_obj_t objects[TOPOLOGY_MAX_NUMA];
static unsigned node_count;
static unsigned char *node_of_cpu;
static unsigned cpu_limit;

static bool discover(void)
{
    if (hwloc_topology_init(&topology) != 0) {
        topology = NULL;
        return false;
    }
#if HWLOC_API_VERSION >= 0x00020500
    /* Else discovery runs this thread on each CPU in turn. */
    if (hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING) != 0)
        return false;
#endif
    return hwloc_topology_set_cache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE) == 0 &&
           hwloc_topology_load(topology) == 0;
}

static bool list_nodes(size_t least_bytes)
{
    hwloc_const_nodeset_t allowed = hwloc_topology_get_allowed_nodeset(topology);
    for (int number = hwloc_bitmap_first(allowed); number >= 0 && node_count < TOPOLOGY_MAX_NUMA;
         number = hwloc_bitmap_next(allowed, number)) {
        hwloc_obj_t object = hwloc_get_numanode_obj_by_os_index(topology, (unsigned)number);
        if (!object || object->attr->numanode.local_memory < least_bytes)
            continue;
        if (hwloc_bitmap_set(usable, object->os_index) != 0)
            return false;
        struct numa_node *node = &nodes[node_count];
        node->number = object->os_index;
        node->bytes = object->attr->numanode.local_memory;
        hwloc_bitmap_list_snprintf(node->cpus, sizeof node->cpus, object->cpuset);
        objects[node_count++] = object;
    }
    return true;
}

/* A CPU whose own node has no memory gets one from the smallest part of the machine that has. */
static unsigned nearest_node(hwloc_obj_t cpu)
{
    for (hwloc_obj_t part = cpu; part; part = part->parent)
        for (unsigned index = 0; index < node_count; index++)
            if (hwloc_bitmap_isset(part->nodeset, nodes[index].number))
                return index;
    return 0;
}

static bool map_cpus(void)
{
    cpu_limit = (unsigned)hwloc_bitmap_last(hwloc_topology_get_topology_cpuset(topology)) + 1;
    node_of_cpu = calloc(cpu_limit, sizeof *node_of_cpu);
    if (!node_of_cpu)
        return false;
    for (hwloc_obj_t cpu = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0); cpu;
         cpu = cpu->next_cousin)
        node_of_cpu[cpu->os_index] = (unsigned char)nearest_node(cpu);
    return true;
}

dtl_status topology_load(void)
{
    usable = hwloc_bitmap_alloc();
    /* Where hwloc cannot read sizes, every node seems to be empty. */
    if (usable && discover() && list_nodes(1) && (node_count > 0 || list_nodes(0)) &&
        node_count > 0 && map_cpus())
        return DTL_OK;
    dtl_status status = fail(DTL_ERR_SYSTEM, "hwloc cannot describe this machine (%m); check the "
                                             "HWLOC_ variables and that /sys is mounted");
    topology_unload();
    return status;
}

void topology_unload(void)
{
    if (topology)
        hwloc_topology_destroy(topology);
    hwloc_bitmap_free(usable);
    free(node_of_cpu);
    topology = NULL;
    usable = NULL;
    node_of_cpu = NULL;
    node_count = cpu_limit = 0;
}

unsigned topology_numa_count(void)
{
    return node_count;
}

const struct numa_node *topology_numa(unsigned index)
{
    return &nodes[index];
}

unsigned topology_number_limit(void)
{
    return (unsigned)hwloc_bitmap_last(hwloc_topology_get_complete_nodeset(topology)) + 1;
}

unsigned topology_numa_of_cpu(unsigned cpu)
{
    return cpu < cpu_limit ? node_of_cpu[cpu] : 0;
}

unsigned topology_current_numa(void)
{
    return node_count > 1 ? topology_numa_of_cpu((unsigned)sched_getcpu()) : 0;
}

/* OMP_PROC_BIND narrows the main thread to one place before the other threads exist. */
static bool narrowed_by_openmp(hwloc_const_cpuset_t bound)
{
    return omp_get_num_procs && omp_get_num_procs() > hwloc_bitmap_weight(bound);
}

void topology_binding(struct cpu_binding *binding)
{
    hwloc_cpuset_t bound = hwloc_bitmap_alloc();
    hwloc_const_cpuset_t cpus = hwloc_topology_get_topology_cpuset(topology);
    if (bound && hwloc_get_cpubind(topology, bound, HWLOC_CPUBIND_PROCESS) == 0 &&
        !narrowed_by_openmp(bound))
        cpus = bound;
    *binding = (struct cpu_binding){0};
    for (unsigned cpu = 0; cpu < cpu_limit; cpu++) {
        if (!hwloc_bitmap_isset(cpus, cpu))
            continue;
        binding->cpus++;
        binding->node_count += !binding->on_node[node_of_cpu[cpu]];
        binding->on_node[node_of_cpu[cpu]] = true;
    }
    hwloc_bitmap_free(bound);
}

static bool set_policy(void *data, size_t bytes, hwloc_const_nodeset_t set,
                       hwloc_membind_policy_t policy)
{
    return hwloc_set_area_membind(topology, data, bytes, set, policy, HWLOC_MEMBIND_BYNODESET) == 0;
}

/* Without HWLOC_MEMBIND_STRICT a full node spills to the next rather than ending the process. */
bool topology_prefer(void *data, size_t bytes, unsigned index)
{
    return set_policy(data, bytes, objects[index]->nodeset, HWLOC_MEMBIND_BIND);
}

bool topology_interleave(void *data, size_t bytes)
{
    return set_policy(data, bytes, usable, HWLOC_MEMBIND_INTERLEAVE);
}

bool topology_forget_policy(void *data, size_t bytes)
{
    return set_policy(data, bytes, usable, HWLOC_MEMBIND_DEFAULT);
}
