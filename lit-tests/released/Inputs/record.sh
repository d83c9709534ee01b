#!/usr/bin/env bash
# usage: record.sh BUILD FOLDER
# Writes what a release makes of the sources and the runs.txt in FOLDER, and its surface.
set -euo pipefail

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
build=$(readlink -f "$1")
llvm=$(sed -n 's/^QVMAP_LLVM_ROOT:[A-Z]*=//p' "$build/CMakeCache.txt")
export PATH=$build/bin:$llvm/bin:$PATH QVMAP_NO_CACHE=1
cd "$2"

qopt gates.qasm -o gates.mlir
qopt gates.qasm --qv-lower-vmap -o gates-lowered.mlir
qopt results.mlir --qv-lower-vmap -o results-lowered.mlir
qopt ring.qasm --emit=object --kernels -o ring.o
qopt ring.qasm --emit=header -o ring.h
qopt results.mlir --emit=object -o results.o
qopt results.mlir --emit=header -o results.h

# A file comes from the first line that names it, and the later ones must agree with it.
declare -A written
while read -r line; do
  name=${line##* } run="${line% *} --device cpu"
  [[ ! -v written[$name] ]] || continue
  written[$name]=1
  if [[ $run == *--profile* ]]; then eval "$run" 2>"$name" >/dev/null; else eval "$run -o $name"; fi
done <runs.txt

python3 "$here/surface.py" "$here/../../.." "$build" >surface.txt
