# shellcheck shell=bash
# Where pages land, for each kind of page, in private memory (one rank) and shared memory (two).

use_pages() { # hugetlb|thp|small
    [[ $1 != hugetlb ]] || pool 64 64
    export DTL_HUGEPAGES=${1/small/off}
}

by_first_touch() { # PAGES RANKS
    use_pages "$1"
    run_on "$2" first_touch "$1"
    never_says warning
    show dtl_commit
}

by_policy() { # PAGES RANKS
    use_pages "$1"
    run_on "$2" policies
}

on_the_heap() { # PAGES RANKS
    use_pages "$1"
    run_on "$2" heap_blocks
}

for pages in hugetlb thp small; do
    scenario "first-touch-$pages-private" by_first_touch $pages 1
    scenario "first-touch-$pages-shared" by_first_touch $pages 2
    scenario "policies-$pages-private" by_policy $pages 1
    scenario "policies-$pages-shared" by_policy $pages 2
    scenario "heap-$pages-private" on_the_heap $pages 1
    scenario "heap-$pages-shared" on_the_heap $pages 2
done

scenario first-touch-of-one-page-from-two-nodes run_on 2 split_page

# Nothing is demanded of the figure: it is Open MPI's, and is shown beside DTL's.
by_mpi_win_allocate() {
    command -v mpi_window >/dev/null || skip "Open MPI is not installed"
    try mpiexec.openmpi -n 2 --oversubscribe --bind-to none mpi_window
    ends_with 0
    says 'Open MPI: [0-9.]+% of pages'
    show MPI_Win_allocate
}
scenario first-touch-mpi-win-allocate by_mpi_win_allocate

by_the_setting() {
    DTL_NUMA=block run_on 1 fill array 16
    says '8 MiB on node 0, 8 MiB on node 1'
}
scenario policies-from-the-environment by_the_setting

within_a_cpuset() {
    limit cpuset.mems 1
    DTL_NUMA=block run_on 1 fill array 16
    says ', 0 MiB on node 0, 16 MiB on node 1'
    run_on 1 fill heap 16
    says ', 0 MiB on node 0, 16 MiB on node 1'
}
scenario policies-within-a-cpuset within_a_cpuset

bound_to_one_core() {
    unset OMP_PLACES OMP_PROC_BIND
    run_on 1 taskset -c 1 fill array 16
    says_only 'warning: .*bound'
    says ', 0 MiB on node 0, 16 MiB on node 1'
    run_on 1 fill array 16
    never_says warning
}
scenario bound-to-one-core bound_to_one_core

in_the_statistics() {
    pool 16 16
    DTL_STATS=on DTL_NUMA=block run_on 1 fill array 16
    says 'stats: pages in use: 16 MiB, 100.0% on huge pages; node 0: 8 MiB; node 1: 8 MiB'
}
scenario policies-in-the-statistics in_the_statistics
