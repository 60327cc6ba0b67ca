#!/usr/bin/env bash
# With our options and suppressions, each sanitizer still fails a job that has a bug.
# tags: threads
source test/support/script.sh
[[ -n $SANITIZE ]] || skip "this build has no sanitizer"

# finds SANITIZER BUG REPORT
finds() {
    [[ $SANITIZE == *$1* ]] || return 0
    if output=$(test/launch solo "$BUILD/test/programs/planted_bug" "$2" 2>&1); then
        fail "the $2 went unnoticed"
    fi
    printed "$3"
}

capture 0 test/launch solo "$BUILD/test/programs/planted_bug" none
finds address leak "detected memory leaks"
finds address overrun "global-buffer-overflow"
finds undefined overflow "signed integer overflow"
finds thread race "data race"
finds thread copy-race "data race"
