#!/usr/bin/env bash
# An error prints one line. With DTL_ON_ERROR=abort it then ends every rank.
# shellcheck source=test/support/job_output.sh
source test/support/job_output.sh
program=$BUILD/test/programs/fail_on_last_rank

succeeds test/launch node "$program"
lines 1 '^dtl\[1\]: dtl_get: '
lines 1 'after the error'

DTL_ON_ERROR=abort fails test/launch node "$program"
lines 1 'before the error'
lines 1 '^dtl\[1\]: dtl_get: '
lines 0 'after the error'
