#!/usr/bin/env bash
# The Fortran module works, and its constants and types equal those of the C headers.
source test/support/script.sh
[[ -f $BUILD/lib/libdtl_fortran.a ]] || skip "this build has no Fortran compiler"

for layout in node nodes; do
    capture 0 test/launch "$layout" "$BUILD/examples/histogram"
    printed "rank 1 counted 512 samples on rank 0"
    capture 0 test/launch "$layout" "$BUILD/test/programs/fortran_calls"
done

mapfile -t constants < <(grep 'enumerator ::' fortran/dtl.f90 | grep -o 'DTL_[A-Z0-9_]*')
mapfile -t types < <(sed -n 's/^ *type, bind(c) :: //p' fortran/dtl.f90)
((${#constants[@]} && ${#types[@]})) || fail "found no constants or no types in the module"
{
    echo "use iso_c_binding; use dtl"
    for type in "${types[@]}"; do echo "type($type) :: a_$type"; done
    for name in "${constants[@]}"; do echo "print *, '_Static_assert($name ==', $name, ');'"; done
    for type in "${types[@]}"; do
        echo "print *, '_Static_assert(sizeof($type) ==', c_sizeof(a_$type), ');'"
    done
    echo end
} >"$scratch/values.f90"
read -ra fortran <"$BUILD/fortran/flags"
"${fortran[@]}" -I"$BUILD/fortran" "$scratch/values.f90" -o "$scratch/values"
"$scratch/values" | sed 's/);/, "as in the Fortran module");/' >"$scratch/values.c"
compile -include dtl.h -fsyntax-only "$scratch/values.c"
