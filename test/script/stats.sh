#!/bin/bash
# DTL_STATS=on makes each rank print what it did, whatever DTL_LOG says.
set -euo pipefail

says() {
    grep -Eq -- "$1" <<<"$output" && return
    echo "no line matches: $1; the output was:"$'\n'"$output"
    exit 1
}

program=$BUILD/test/programs/known_load

output=$(DTL_STATS=on DTL_LOG=error DTL_HEAP_SIZE=64M test/launch node "$program" 2>&1)
for rank in 0 1; do
    stats="^dtl\[$rank\]: stats:"
    huge=$(sed -n "s/^rank $rank: \([0-9]*\)%.*/\1/p" <<<"$output")
    says "$stats counters: shm_operations=$((3 + rank)) shm_bytes=$((3 + rank))000 mpi_operations=0 "
    says "$stats counters: .* windows=[0-9]+ table_puts=0 table_misses=0 "
    says "$stats heap: 0 bytes used, 0 bytes registered, 64 MiB allowed"
    says "$stats pages in use: 8 MiB, $huge.0% on huge pages; node 0: "
    says "$stats pages of freed arrays: 6 MiB, 0.0% on huge pages; node 0: "
done

# The table's own puts count as MPI operations too.
output=$(DTL_STATS=on test/launch windows "$program" 2>&1)
says '^dtl\[1\]: stats: counters: shm_operations=0 shm_bytes=0 mpi_operations=[1-9][0-9]* mpi_bytes=4[0-9]{3} '
says "^dtl\[1\]: stats: network: registration does not pin memory; MPI's atomics are (right|partly wrong)"

output=$(DTL_STATS=on DTL_PINNING=on DTL_ATOMICS=owner test/launch windows \
    "$BUILD/test/programs/start_and_stop" 2>&1)
says "network: registration pins memory, says DTL_PINNING; MPI's atomics are unused, says DTL_ATOMICS"

output=$(test/launch windows "$BUILD/bin/dtl-info" --network)
says '^  registration does not pin memory$'
says "^  MPI's atomics are (right|partly wrong)"
(($(grep -c '^Network' <<<"$output") == 1))
output=$(DTL_PINNING=on test/launch windows "$BUILD/bin/dtl-info" --network --json)
says '"pins": true'

output=$(test/launch solo "$program" 2>&1)
if [[ $output == *stats:* ]]; then
    echo "statistics were printed unasked: $output"
    exit 1
fi
