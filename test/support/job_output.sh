# shellcheck shell=bash
# For scripts that start a job and count the lines it printed, which are in the file $log.
# shellcheck source=test/support/script.sh
source test/support/script.sh

log=$scratch/log

fail_with_log() {
    cat "$log"
    fail "$@"
}

succeeds() {
    "$@" >"$log" 2>&1 || fail_with_log "'$*' exited with $?"
}

fails() {
    if "$@" >"$log" 2>&1; then fail_with_log "'$*' succeeded"; fi
}

# lines COUNT PATTERN
lines() {
    local found
    found=$(grep -acE "$2" "$log" || true)
    ((found == $1)) || fail_with_log "$found lines match '$2', not $1"
}
