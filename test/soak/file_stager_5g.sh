#!/usr/bin/env bash
# The file stager copies 5 GiB byte for byte, on a node and between two, with a heap of 256 MiB.
# limit: 600
source test/support/script.sh

(($(df --output=avail -BG "$scratch" | tr -dc 0-9) >= 6)) || skip "$scratch has under 6 GiB free"

# Holes save the disk; the random bytes among them show a chunk that is out of place.
mkdir "$scratch/source" "$scratch/copies"
truncate -s 5G "$scratch/source/large"
for mebibyte in $(seq 0 31 5119) 5119; do
    dd if=/dev/urandom of="$scratch/source/large" bs=1M seek="$mebibyte" count=1 conv=notrunc \
        iflag=fullblock status=none
done

for layout in node nodes; do
    DTL_HEAP_SIZE=256M test/launch $layout "$BUILD/examples/file_stager" copy "$scratch/source" \
        "$scratch/copies" large
    cmp "$scratch/source/large" "$scratch/copies/large"
    rm "$scratch/copies/large"
done
