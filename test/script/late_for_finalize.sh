#!/usr/bin/env bash
# A rank that reaches dtl_finalize after its peer has given up times out too, and does not hang.
# shellcheck source=test/support/job_output.sh
source test/support/job_output.sh

fails test/launch node "$BUILD/test/programs/late_for_finalize"
lines 2 '^finalize returned'
