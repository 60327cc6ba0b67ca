# shellcheck shell=bash
# For scripts that run test/fault/sweep.
# shellcheck source=test/support/job_output.sh
source test/support/job_output.sh

# Each round starts DTL anew, in blocking calls that crawl on a busy machine if they spin.
export OMPI_MCA_mpi_yield_when_idle=1

# sweep LAYOUT [SCENARIO...]
sweep() {
    succeeds test/launch "$1" "$BUILD/test/fault/sweep" "${@:2}"
    grep ': survived' "$log" | sed "s/^/$1: /" || fail_with_log "no scenario ran"
    lines 0 'survived 0 faults'
}

# fail_awaited_call LAYOUT FUNCTION N: of the calls of FUNCTION that peers wait for, fails number N.
# The job must go on unharmed, or end with one message.
fail_awaited_call() {
    if test/launch "$1" "$BUILD/test/fault/sweep" --fatal "$2" "$3" >"$log" 2>&1; then
        sed -n "s/^fault: /$1: went on after /p" "$log"
        return
    fi
    lines 1 '^fault: '
    lines 1 '^dtl(\[[0-9]+\])?: .*(job ends|was lost)'
    lines 0 'check failed'
    sed -n "s/^fault: /$1: ended after /p" "$log"
}
