#!/usr/bin/env bash
# Python's ctypes loads the library in both of the ways that docs/install.md gives.
source test/support/script.sh
[[ -z $SANITIZE ]] || skip "Python is not built with the sanitizer"
need python3

python=$(python3 -c 'import sys; print(sys.executable)')
awk '/^```/ { inside = $0 == "```python"; next } inside' docs/install.md >"$scratch/load.py"
tunable=$(grep -om1 'GLIBC_TUNABLES=[a-z_.=0-9]*' docs/install.md)
export LD_LIBRARY_PATH=$BUILD/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

for way in "$tunable" LD_PRELOAD=libdtl.so; do
    capture 0 test/launch node env "$way" "$python" "$scratch/load.py"
    printed "rank 1 of 2"
done
