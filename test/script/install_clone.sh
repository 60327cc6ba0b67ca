#!/usr/bin/env bash
# From a clone that is then removed, into a library folder that is not called lib.
# limit: 300
source test/install/user.sh

prefix=$scratch/prefix
git -c advice.detachedHead=false clone -q "file://$root" "$scratch/clone"
make_in "$scratch/clone" install PREFIX="$prefix" LIBDIR="$prefix/lib64"
changed=$(git -C "$scratch/clone" status --porcelain)
[[ -z $changed ]] || fail "the build changed the checkout: $changed"
rm -rf "$scratch/clone"

use_installed "$prefix" "$prefix/lib64"
