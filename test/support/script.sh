# shellcheck shell=bash
# What the tests of the build share: a scratch folder, and ways to fail and to skip.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
    echo "check failed: $*" >&2
    exit 1
}

skip() {
    echo "test: skipped: $*"
    exit 0
}

need() {
    local program
    for program; do
        command -v "$program" >/dev/null || skip "$program is not installed"
    done
}

# capture STATUS COMMAND...: runs the command, checks its exit status, and keeps what it printed.
capture() {
    local expected=$1 status=0
    shift
    output=$("$@" 2>&1) || status=$?
    ((status == expected)) || fail "'$*' exited with $status, not $expected:"$'\n'"$output"
}

printed() {
    [[ $output == *"$1"* ]] || fail "'$1' is missing from:"$'\n'"$output"
}

not_printed() {
    [[ $output != *"$1"* ]] || fail "'$1' should not be in:"$'\n'"$output"
}

# Compiles and links as a program built against $BUILD must.
compile() {
    local run_paths
    read -ra run_paths <<<"$MPI_RPATH"
    $MPICC -Iinclude -Wall -Wextra -Werror ${SANITIZE:+"-fsanitize=$SANITIZE"} "${run_paths[@]}" "$@"
}

# code_blocks FILE FOLDER: writes each block of C in a Markdown file to FOLDER/NAME-LINE.c.
code_blocks() {
    awk -v stem="$2/$(basename "$1" .md)" '
        /^```/ { file = $0 == "```c" ? stem "-" FNR ".c" : ""; next }
        file { print >file }' "$1"
}

# other_mpi: sets `other` to Debian's suffix for the MPI that $BUILD does not use, or skips.
other_mpi() {
    other=openmpi
    [[ $MPI_FAMILY != openmpi ]] || other=mpich
    need "mpicc.$other"
}
