#!/usr/bin/env bash
# Linking DTL, shared or static, replaces neither malloc (as jemalloc would) nor shmget (as
# libhugetlbfs would).
source test/support/script.sh
[[ -z $SANITIZE ]] || skip "the sanitizer replaces malloc"

link() {
    compile -D_GNU_SOURCE -fPIE -pie test/programs/own_malloc.c "$@" -ldl -o "$scratch/program"
}

capture 0 test/launch solo "$BUILD/test/programs/own_malloc"

read -ra libraries <"$BUILD/libraries"
link "$BUILD/lib/libdtl.a" "${libraries[@]}"
capture 0 test/launch solo "$scratch/program"

# A program that chooses jemalloc keeps it, and DTL's heap works beside it. This also shows that
# the check can fail.
link -Wl,--no-as-needed -ljemalloc -L"$BUILD/lib" -Wl,-rpath,"$BUILD/lib" -ldtl
capture 1 test/launch solo "$scratch/program"
printed "malloc is not the C library's"
