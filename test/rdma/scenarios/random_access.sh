# shellcheck shell=bash
# The example verifies across nodes, with its table pinned, on huge pages and near its threads.

# Two nodes of two ranks: with one rank a node, each update would be an operation of the emulated
# card, which takes minutes. 2^21 words give each of the eight threads one huge page. Odd ranks take
# the NUMA nodes in reverse, which only first touch follows.
random_access_verifies() {
    local rank
    # shellcheck disable=SC2016
    try "$MPIEXEC" -launcher fork -iface lo -hosts 127.0.0.1:2,127.0.0.2:2 -n 4 bash -c \
        'OMP_PLACES="{$((PMI_RANK % 2))},{$((1 - PMI_RANK % 2))}" exec random_access 21'
    ends_with 0
    says 'errors: +0'
    for rank in 0 1 2 3; do
        says "table of rank $rank"
    done
    show 'table of'
}
scenario random-access random_access_verifies
