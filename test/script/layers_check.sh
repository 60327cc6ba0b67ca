#!/usr/bin/env bash
# The check of the layers fails for each thing that it is there to stop, and says where.
source test/support/script.sh

# tree STATUS [FILE LINE]...: checks a tree that has only these files.
tree() {
    local status=$1 root=$scratch/tree
    rm -rf "$root"
    mkdir -p "$root"/{runtime,comm,allocator,util,shmem,include,examples,test}
    while shift && (($#)); do
        mkdir -p "$root/${1%/*}"
        echo "$2" >>"$root/$1"
        shift
    done
    capture "$status" .ci/check-layers "$root"
}

allowed() {
    tree 0 "$1" "#include $2"
}

refused() {
    tree 1 "$1" "#include $2"
    printed "$1:1: "
    printed "may not include"
}

order=(util/a allocator/{settings,{os,segment,pages,heap}/a,a}
    comm/{{base,table,job,progress,node,team,transport,transport/shm,region,rma,message}/a,a}
    runtime/a)
for ((i = 1; i < ${#order[@]}; i++)); do
    allowed "${order[i]}.c" "\"${order[i - 1]}.h\""
    refused "${order[i - 1]}.h" "\"${order[i]}.h\""
done
allowed util/a.c '<sys/mman.h>'
allowed comm/rma/a.c '"../base/b.h"'
refused util/a.c '"../comm/b.h"'
refused comm/base/a.c '"./../../runtime/b.h"'
refused runtime/a.c '"test/b.h"'

for header in comm/transport/{new/b,shm/b,b}.h; do
    allowed comm/transport/new/a.c "\"$header\""
done
refused comm/transport/new/a.c '"comm/region/b.h"'
for file in comm/transport/{new/a,shm/a,a}.c comm/region/a.c runtime/a.c; do
    refused "$file" '"comm/transport/mpi/mpi.h"'
done

for folder in util/new allocator/new comm/new comm/transport/mpi/new runtime/new shmem/new; do
    tree 1 "$folder/a.c" ''
    printed "$folder/ is not in the list"
done

for file in comm/job/a.c comm/transport/new/a.c include/dtl/mpi.h shmem/a.c examples/a.c; do
    allowed "$file" '<mpi.h>'
done
for file in "${order[@]:0:9}" include/dtl/a; do
    refused "$file.h" '<mpi.h>'
done
refused util/a.c '<dtl/mpi.h>'

for file in include/dtl/a.h shmem/a.c shmem/include/a.h examples/a.c; do
    allowed "$file" '<dtl.h>'
    refused "$file" '"util/b.h"'
done
refused runtime/a.c '"shmem/b.h"'

for folder in util allocator/heap comm/transport/new runtime shmem; do
    chain=("$folder/a.c" "#include \"$folder/a.h\"" "$folder/a.c" "#include \"$folder/b.h\""
        "$folder/b.h" '#include "c.h"' "$folder/c.h" '')
    tree 0 "${chain[@]}"
    tree 1 "${chain[@]}" "$folder/c.c" "#include \"$folder/a.h\""
    for words in circle "$folder"/{a,b,c}; do
        printed "$words"
    done
done

tree 0 comm/transport/mpi/a.c 'MPI_Win window;'
for file in comm/transport/{a,new/a}.c comm/region/a.h runtime/a.c shmem/a.c; do
    tree 1 "$file" 'MPI_Win_flush(0, window);'
    printed "$file:1: only comm/transport/mpi/"
done
