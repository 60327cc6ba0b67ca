# shellcheck shell=bash
# dtl-info on two sockets: what it foretells comes true, and the commands it gives work.

# The guest's shell is root's already.
follow_advice() { # REGULAR_EXPRESSION
    local command
    command=$(grep -E "^ {6}.*sudo .*$1" "$OUTPUT") || fail "no advice matches: $1"
    command=${command/sudo sysctl/busybox sysctl -w}
    eval "${command/sudo /}"
}

advice_for_no_pool() {
    run_on 1 dtl-info
    says 'NUMA node 0: [^,]*, CPUs 0.*NUMA node 1: [^,]*, CPUs 1'
    says '\* auto +thp pages of 2 MiB'
    says 'hugetlb +an error'
    follow_advice vm.nr_hugepages
    run_on 1 dtl-info
    says '\* auto +hugetlb pages of 2 MiB'
    says 'Nothing was found'
    run_on 2 fill array 16
    says 'filled: hugetlb'
}
scenario dtl-info-no-pool advice_for_no_pool

advice_for_shared_memory() {
    run_on 1 dtl-info
    follow_advice shmem_enabled
    run_on 1 dtl-info
    says 'shared memory gets transparent huge pages at first touch'
    never_says 'tee [^ ]*shmem_enabled'
    run_on 2 first_touch thp
    run_on 2 policies
}
scenario dtl-info-shmem-enabled advice_for_shared_memory

advice_for_a_lopsided_pool() {
    pool 0 12
    limit hugetlb.2MB.max $((8 << 20))
    run_on 1 dtl-info
    says '2 MiB: 12 pages, 12 free.*node 0: 0 free.*node 1: 12 free.*cgroup: 8 MiB available'
    says '1 GiB: 1 page,'
    follow_advice node0
    run_on 1 dtl-info
    says 'node 0: 12 free.*Nothing was found'
}
scenario dtl-info-lopsided-pool advice_for_a_lopsided_pool

advice_for_a_bound_process() {
    run_on 1 taskset -c 1 dtl-info
    says '1 CPU on 1 NUMA node.*--bind-to none'
}
scenario dtl-info-bound advice_for_a_bound_process
