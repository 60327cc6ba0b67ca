#include "allocator/os/topology.h"

#include "util/assert.h"
#include "util/error.h"

#include <hwloc.h>
#include <sched.h>
#include <stdlib.h>

/* There only if the program uses OpenMP. */
extern int omp_get_num_procs(void) __attribute__((weak));

static hwloc_topology_t topology;
static hwloc_nodeset_t usable;
static struct numa_node numa_nodes[TOPOLOGY_MAX_NUMA];
static hwloc_obj_t objects[TOPOLOGY_MAX_NUMA];
static unsigned numa_count;
static unsigned char *numa_of_cpu;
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

static bool list_numa_nodes(size_t least_bytes)
{
    hwloc_const_nodeset_t allowed = hwloc_topology_get_allowed_nodeset(topology);
    for (int number = hwloc_bitmap_first(allowed); number >= 0 && numa_count < TOPOLOGY_MAX_NUMA;
         number = hwloc_bitmap_next(allowed, number)) {
        hwloc_obj_t object = hwloc_get_numanode_obj_by_os_index(topology, (unsigned)number);
        if (!object || object->attr->numanode.local_memory < least_bytes)
            continue;
        if (hwloc_bitmap_set(usable, object->os_index) != 0)
            return false;
        struct numa_node *numa = &numa_nodes[numa_count];
        numa->number = object->os_index;
        numa->bytes = object->attr->numanode.local_memory;
        hwloc_bitmap_list_snprintf(numa->cpus, sizeof numa->cpus, object->cpuset);
        objects[numa_count++] = object;
    }
    return true;
}

/* If the CPU's own NUMA node has no memory, the search widens to ever more of the machine. */
static unsigned nearest_numa(hwloc_obj_t cpu)
{
    for (hwloc_obj_t part = cpu; part; part = part->parent)
        for (unsigned index = 0; index < numa_count; index++)
            if (hwloc_bitmap_isset(part->nodeset, numa_nodes[index].number))
                return index;
    return 0;
}

static bool map_cpus(void)
{
    cpu_limit = (unsigned)hwloc_bitmap_last(hwloc_topology_get_topology_cpuset(topology)) + 1;
    numa_of_cpu = calloc(cpu_limit, sizeof *numa_of_cpu);
    if (!numa_of_cpu)
        return false;
    for (hwloc_obj_t cpu = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0); cpu;
         cpu = cpu->next_cousin)
        numa_of_cpu[cpu->os_index] = (unsigned char)nearest_numa(cpu);
    return true;
}

dtl_status topology_load(void)
{
    usable = hwloc_bitmap_alloc();
    /* Where hwloc cannot read sizes, every NUMA node seems to be empty. */
    if (usable && discover() && list_numa_nodes(1) && (numa_count > 0 || list_numa_nodes(0)) &&
        numa_count > 0 && map_cpus())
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
    free(numa_of_cpu);
    topology = NULL;
    usable = NULL;
    numa_of_cpu = NULL;
    numa_count = cpu_limit = 0;
}

unsigned topology_numa_count(void)
{
    return numa_count;
}

const struct numa_node *topology_numa(unsigned index)
{
    return &numa_nodes[index];
}

unsigned topology_number_limit(void)
{
    return (unsigned)hwloc_bitmap_last(hwloc_topology_get_complete_nodeset(topology)) + 1;
}

unsigned topology_numa_of_cpu(unsigned cpu)
{
    return cpu < cpu_limit ? numa_of_cpu[cpu] : 0;
}

unsigned topology_current_numa(void)
{
    return numa_count > 1 ? topology_numa_of_cpu((unsigned)sched_getcpu()) : 0;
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
        binding->numa_count += !binding->on_numa[numa_of_cpu[cpu]];
        binding->on_numa[numa_of_cpu[cpu]] = true;
    }
    hwloc_bitmap_free(bound);
}

static bool set_policy(void *data, size_t bytes, hwloc_const_nodeset_t set,
                       hwloc_membind_policy_t policy)
{
    return hwloc_set_area_membind(topology, data, bytes, set, policy, HWLOC_MEMBIND_BYNODESET) == 0;
}

/* Without HWLOC_MEMBIND_STRICT a full NUMA node spills to the next, and the process lives. */
bool topology_prefer(void *data, size_t bytes, unsigned index)
{
    ASSERT(index < numa_count);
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
