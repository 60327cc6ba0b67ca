#!/usr/bin/env bash
# Every function that the library imports has a wrapper in test/fault/, or is listed as needing none.
# shellcheck source=test/support/script.sh
source test/support/script.sh

sed 's/ *#.*//; /^$/d' test/fault/unwrapped.txt >"$scratch/patterns"
nm --undefined-only "$BUILD/test/fault/library.o" | awk '{ print $NF }' >"$scratch/imports"
grep -qx __wrap_mmap "$scratch/imports" || fail "the library's calls are not wrapped"

missing=$(grep -v '^__wrap_' "$scratch/imports" | grep -vxEf "$scratch/patterns" || true)
[[ -z $missing ]] || fail "wrap these in test/fault/, or add them to unwrapped.txt:"$'\n'"$missing"
