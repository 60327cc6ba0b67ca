# shellcheck shell=bash
# What DTL does because registration pins. In the mixed layout, two ranks share their memory and
# the third has private memory.

in_the_statistics() {
    DTL_STATS=on run_in nodes allocate 8
    says 'registration pins memory'
    # The same kernel and MPI, on a provider that pins nothing.
    DTL_STATS=on FI_PROVIDER=tcp run_in nodes allocate 8
    says 'registration does not pin memory'
}
scenario pinning-in-the-statistics in_the_statistics

heap_is_placed() { # POLICY
    DTL_NUMA=$1 run_in mixed shmem_heap "$1"
    show 'heap of'
}
for policy in first-touch block interleave; do
    scenario "shmem-heap-$policy" heap_is_placed $policy
done

small_array_pins_little() {
    DTL_STATS=on run_in mixed allocate 8
    says '8 bytes pinned ([0-9]+) KiB'
    ((BASH_REMATCH[1] <= 8 * 1024)) || fail "that is more than 8 MiB"
    show '8 bytes'
    # MPICH pins nothing that is attached to a dynamic window, but other MPIs pin all of it.
    says 'heap: .* registered'
    never_says '[ ](9|[1-9][0-9]+)(\.[0-9]+)? MiB registered|GiB registered'
}
scenario small-array-pins-little small_array_pins_little

# Root may exceed the limit unless it gives up CAP_IPC_LOCK. MPI itself pins about half of this.
beyond_the_limit() {
    local unprivileged=(setpriv --bounding-set -ipc_lock --inh-caps -ipc_lock) rank
    ulimit -l $((80 * 1024))
    run_in nodes "${unprivileged[@]}" allocate $((128 << 20))
    for rank in 0 1; do
        grep -q "rank $rank was refused: .*ulimit -l" "$OUTPUT" ||
            fail "rank $rank got no error that names ulimit -l"
    done
    show 'rank 0 was refused'
}
scenario locked-memory-limit beyond_the_limit

children_work() { # KERNEL
    RDMAV_FORK_SAFE=1 run_in mixed shmem_children "$1"
}
scenario shmem-children children_work this-kernel

# libfabric's cache would keep a buffer on the stack registered, and so leave a child no stack.
children_work_on_an_old_kernel() {
    FI_MR_CACHE_MAX_COUNT=0 children_work old-kernel
}
scenario shmem-children-on-an-old-kernel children_work_on_an_old_kernel

scenario malloc-buffers-are-never-stale run_in nodes malloc_buffers
