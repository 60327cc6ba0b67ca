#!/usr/bin/env bash
# Every case of dtl-bench runs and verifies its results, and the reports say what the samples do.
# No figure that this measures is judged.
source test/support/script.sh
need python3
bench=$BUILD/bin/dtl-bench

test/launch node "$bench" --quick --format csv >"$scratch/bench.csv" 2>"$scratch/progress" ||
    fail "the quick run failed: $(cat "$scratch/progress")"
grep -q ': get 8$' "$scratch/progress" || fail "no progress on standard error"
[[ $(awk -F, '{ print NF }' "$scratch/bench.csv" | sort -u) == 15 ]] || fail "the CSV is ragged"
for case in $("$bench" --list | awk '/^Contenders/ { exit } /^ / { print $1 }'); do
    # These need a progress thread, or a CPU for each rank.
    [[ $case == idle-thread || ($(nproc) == 1 && $case =~ ^(heap|threads)$) ]] ||
        grep -Eq "^figure,[a-z]+,$case,[0-9]+,dtl," "$scratch/bench.csv" || fail "no figure for $case"
done
for contender in limit dtl-heap '[a-z]+-create' '[a-z]+-allocate'; do
    grep -Eq "^figure,[a-z]+,get,8,$contender," "$scratch/bench.csv" || fail "no get by $contender"
done

capture 0 test/launch node "$bench" -q --case 'p*,!pieces' --contender dtl --size 64 -n 2 -f samples
[[ $(grep -c , <<<"$output") == 2 && $(grep -c ',put,64,dtl,ns,' <<<"$output") == 2 ]] ||
    fail "the selection was not kept to: $output"

# Made-up samples, in no order, with one target of each verdict.
{
    printf 'node,get,8,dtl,ns,%s\n' 9 1 5 3 7
    printf 'node,put,8,%s\n' dtl,ns,10 slow-peer,ns,5000
    printf 'node,get,8,%s\n' slow-peer,ns,900 fast-peer,ns,30 limit,ns,1
    printf 'node,put,8,fast-peer,ns,20\n'
    printf 'node,fetch-add,8,%s\n' dtl,ns,{8,10,12} fast-peer,ns,39
    echo absent,lost-peer
} >"$scratch/samples"
capture 0 "$bench" --merge "$scratch/samples" --format csv
printed target,node,get,8,dtl,ns,5,3,7,5,fast-peer,30,6,4,met
printed target,node,put,8,dtl,ns,10,10,10,1,fast-peer,20,2,4,missed
printed target,node,fetch-add,8,dtl,ns,10,9,11,3,fast-peer,39,3.9,4,close
printed absent,,,,lost-peer,
mkdir "$scratch/results" "$scratch/docs"
echo "$output" >"$scratch/results/bench.csv"

capture 0 "$bench" --merge "$scratch/samples"
printed "5.00 us"
printed "absent: lost-peer"
"$bench" --merge "$scratch/samples" --format json | python3 -c '
import json, sys
report = json.load(sys.stdin)
assert [target["ratio"] for target in report["targets"]] == [6, 2, 3.9], report
assert len(report["figures"]) == 9 and report["absent"] == ["lost-peer"], report'

echo "Processor: an abacus" >"$scratch/results/machine.txt"
cp docs/performance.md "$scratch/docs"
cp README.md "$scratch"
capture 0 tools/dtl-bench/figures.py document "$scratch/results" "$scratch/docs"
capture 0 cat "$scratch/docs/performance.md"
printed "- Processor: an abacus"
printed "- Absent: lost-peer"
printed "Of 3 targets: 1 met, 1 close, 1 missed."
printed "| node | put | 8 B | dtl | 10.0 ns | fast-peer | 20.0 ns | 2.00 | 4 | **missed** |"
capture 0 cat "$scratch/README.md"
printed "| Get of 8 bytes | 5.00 ns | 30.0 ns (\`fast-peer\`) |"
python3 -c 'import sys, xml.dom.minidom as x; x.parse(sys.argv[1])' \
    "$scratch/docs/performance/latency.svg"

refused() {
    capture "$1" "$bench" "${@:3}"
    printed "$2"
}
refused 2 "no case is called 'gte'" --case put,gte
refused 2 "--samples takes a whole number" --samples 0
refused 2 "--size takes a whole number" --size -8
refused 2 "--format takes table" --format xml
refused 2 "see --help" --nonsense
refused 1 "cannot open" --merge "$scratch/nothing"
echo 'node,get,8,dtl,ns,fast' >>"$scratch/samples"
refused 1 "samples:17: not a line" --merge "$scratch/samples"
capture 2 test/launch solo "$bench"
printed "needs two ranks"
capture 0 "$bench" --help
printed "usage: mpiexec -n 2 dtl-bench"
capture 0 "$bench" --version
printed "dtl-bench "

# A library that only pretends must be caught. A sanitizer's runtime allows no preload before it.
[[ -z ${SANITIZE:-} ]] || exit 0
printf 'int %s(void) { return 0; }\n' dtl_put dtl_getv dtl_atomic_batch |
    $MPICC -x c -shared -fPIC - -o "$scratch/pretend.so"
for case in put pieces updates; do
    output=$(test/launch node env LD_PRELOAD="$scratch/pretend.so" "$bench" -q -c $case \
        -w 'dtl,dtl/*' 2>&1) && fail "case $case accepted a transfer that moved nothing"
    printed "a wrong result in case $case"
done
