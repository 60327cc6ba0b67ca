#!/usr/bin/env bash
# test/run fails what fails or hangs, says why it skips, and leaves no process behind.
source test/support/script.sh

# A tree of made-up tests.
mkdir -p "$scratch"/{test/script,build/test}
cp test/run "$scratch/test"
cp "$BUILD/test/supervise" "$scratch/build/test"
cd "$scratch"
export BUILD=$scratch/build TEST_TIME_FACTOR=1
echo "SANITIZE=" >build/config.sh

# script NAME LINE...
script() {
    printf '%s\n' "${@:2}" >"test/script/$1.sh"
}

# shellcheck disable=SC2016
script passes '# env: COLOUR=blue' '[[ $COLOUR == blue && -z $DTL_LOG ]]'
script fails 'echo the reason; exit 3'
script skips 'echo test: skipped: no moon'
script skips_then_fails 'echo test: skipped: no moon; exit 1'
script hangs '# limit: 1' '[[ -e hung ]] && exit' 'touch hung; sleep 100' # only the first time
script strays 'setsid sleep 100 & echo $! >stray'
capture 1 env DTL_LOG=debug test/run
printed "ok   test/script/passes.sh"
printed $'FAIL test/script/fails.sh: exit status 3\n    the reason'
printed "skip test/script/skips.sh: no moon"
printed "FAIL test/script/hangs.sh: still running after 1 s"
[[ $output == *$'\n2 passed, 3 failed, 1 skipped' ]] || fail "the closing line is wrong: $output"
[[ ! -e /proc/$(<stray) ]] || fail "a process outlived its test"
capture 2 test/run no-such-test
