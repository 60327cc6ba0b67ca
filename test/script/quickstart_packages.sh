#!/usr/bin/env bash
# tools/quickstart installs only what is missing. The package tools here are stand-ins.
source test/support/script.sh

mkdir "$scratch/bin"
for program in bash env sed dirname; do
    ln -s "$(command -v "$program")" "$scratch/bin"
done

stand_in() {
    printf '#!%s\n%s\n' "$BASH" "$2" >"$scratch/bin/$1"
    chmod +x "$scratch/bin/$1"
}

# quickstart STATUS ABSENT_PACKAGES
quickstart() {
    : >"$scratch/calls"
    capture "$1" env -u MPICC PATH="$scratch/bin" ABSENT="$2" tools/quickstart packages
    output+=$'\n'$(<"$scratch/calls")$'\n'
}

quickstart 0 ""
printed "nothing is installed. DTL needs"

# shellcheck disable=SC2016
stand_in dpkg-query '[[ " $ABSENT " != *" ${!#} "* ]] && echo installed'
stand_in apt-cache 'echo "  Candidate: 2.23"'
stand_in apt-get "echo apt-get \"\$@\" >>$scratch/calls"
stand_in id 'echo 0'

quickstart 0 ""
not_printed apt-get

quickstart 0 "mpich libhugetlbfs-dev"
printed "missing packages: mpich libhugetlbfs-dev"
printed $'--no-install-recommends mpich libhugetlbfs-dev\n'

stand_in apt-cache 'echo "  Candidate: (none)"'
quickstart 0 "mpich libhugetlbfs-dev"
printed $'--no-install-recommends mpich\n'

stand_in id 'echo 1000'
quickstart 1 mpich
printed "there is no sudo; ask for: apt-get install mpich"

capture 2 tools/quickstart dmeo
printed "tools/quickstart demo"
