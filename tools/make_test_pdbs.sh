#!/usr/bin/env bash
# Builds the PDBs in src/symbols/fixtures from sample.cpp there. Needs clang, llc and lld.
set -euo pipefail
cd "$(dirname "$0")/../src/symbols/fixtures"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cp sample.cpp "$work"
# The linker writes its own path into a PDB, unless it is started by a relative one.
ln -s "$(command -v lld-link)" "$work/lld-link"

# build NAME CLANG_OPTION...
build() {
  (
    cd "$work"
    clang --target=x86_64-pc-windows-msvc -O2 -fno-exceptions -fdebug-compilation-dir=. "${@:2}" -S -emit-llvm sample.cpp
    # Unlike clang, llc records no command line, with its paths.
    llc -filetype=obj sample.ll -o "$1.obj"
    ./lld-link /dll /noentry /nodefaultlib /debug /Brepro '/pdbsourcepath:C:\sample' "$1.obj"
  )
  gzip -9n <"$work/$1.pdb" >"$1.pdb.gz"
}

build full -g -gcodeview
build publics
build managed -DMANAGED
