# shellcheck shell=bash
# The huge page pool while it has enough: the ways to reach it, and that it gets everything back.

peers_through_memfd() {
    pool 16 16
    run_on 2 peers
    says 'mapped: /memfd:'
}
scenario pool-through-memfd peers_through_memfd

peers_through_a_mount() {
    [[ $(ldd "$BUILD/lib/libdtl.so") == *libhugetlbfs* ]] || skip "built without libhugetlbfs"
    pool 16 16
    mount_hugetlbfs pagesize=2M
    run_on 2 peers
    says "mapped: $MOUNT/"
    [[ -z $(ls -A "$MOUNT") ]] || fail "files remain in $MOUNT"
}
scenario pool-through-a-mount peers_through_a_mount

past_a_read_only_mount() {
    pool 16 16
    mount_hugetlbfs pagesize=2M,ro
    run_on 2 peers
    says 'mapped: /memfd:'
}
scenario pool-past-a-read-only-mount past_a_read_only_mount

# The guest's one page of 1 GiB is on node 1.
gigantic_page() {
    [[ $(<"$POOLS/hugepages-1048576kB/nr_hugepages") == 1 ]] || skip "the guest has no 1 GiB page"
    DTL_HUGEPAGES=hugetlb DTL_HUGEPAGE_SIZE=1G run_on 1 fill array 1024
    says 'hugetlb pages of 1048576 KiB, 0 MiB on node 0, 1024 MiB on node 1'
}
scenario pool-of-1G-pages gigantic_page

whole_after_free() { # RANKS
    pool 32 32
    export DTL_HUGEPAGES=hugetlb
    run_on "$1" pool_counts
    DTL_HUGEPAGE_RESERVE=off run_on "$1" pool_counts
}
scenario pool-whole-after-free-private whole_after_free 1
scenario pool-whole-after-free-shared whole_after_free 2

whole_after_kill() { # array|heap
    pool 32 32
    mount_hugetlbfs pagesize=2M
    try_on 2 fill "$1" 16 kill
    says 'filled: hugetlb.*filled: hugetlb'
    says 'signal 9'
    await_whole_pools
    [[ -z $(ls -A "$MOUNT") ]] || fail "files remain in $MOUNT"
}
scenario pool-whole-after-kill-array whole_after_kill array
scenario pool-whole-after-kill-heap whole_after_kill heap

fixed_heap() {
    pool 16 16
    export DTL_DYNAMIC_REGISTRATION=off DTL_HUGEPAGES=hugetlb
    DTL_HEAP_SIZE=32M run_on 2 fill array 16
    says 'filled: hugetlb.*filled: hugetlb'
    DTL_HEAP_SIZE=128M try fill array 16
    says 'dtl_init: .*DTL_HEAP_SIZE.*needs 64 .*32 free'
}
scenario pool-under-a-fixed-heap fixed_heap
