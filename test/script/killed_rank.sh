#!/usr/bin/env bash
# When a rank is killed the job ends, and no process or file of DTL's remains.
# shellcheck source=test/support/job_output.sh
source test/support/job_output.sh

is_running() {
    [[ $(ps -o stat= -p "$1") == [^Z]* ]]
}

check_layout() {
    local layout=$1 microseconds=$((1 + RANDOM)) process file
    echo "killing a rank of $layout after $microseconds microseconds"
    fails test/launch "$layout" "$BUILD/test/programs/killed_rank" "$microseconds"
    lines "$(test/launch --ranks "$layout")" '^process '
    # A survivor may find its peer gone before the launcher ends it.
    sed -i -E '/check failed: .* gave "(MPI|system) call failed"/d' "$log"
    lines 0 'check failed'
    while read -r _ process; do
        while is_running "$process"; do sleep 0.05; done
    done < <(grep '^process ' "$log")
    while read -r _ file; do
        [[ ! -e $file ]] || fail "$file remains"
    done < <(grep '^file ' "$log")
}

check_layout node
check_layout mixed
