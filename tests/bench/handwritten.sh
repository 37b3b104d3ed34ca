#!/usr/bin/env bash
# The yardstick: PGO with ThinLTO as a careful engineer scripts it, in a copy of the project.
#   handwritten.sh plain|pgo BUILD_COMMAND TRAIN_COMMAND
# BUILD_COMMAND builds into $BUILD from nothing, with $FLAGS added to compiles and links. Those include $MORE_FLAGS.
set -euo pipefail

export PATH=/usr/lib/llvm-22/bin:$PATH CC=clang CXX=clang++ BUILD=$PWD/out
build() { FLAGS="-flto=thin -fuse-ld=lld -Qunused-arguments ${MORE_FLAGS-} $1" bash -ec "$build_command"; }
build_command=$2

if [[ $1 == plain ]]; then
  build ""
  exit
fi
build -fprofile-generate
LLVM_PROFILE_FILE=$PWD/raw/%m.profraw PGOLOOP_BUILD=$BUILD sh -c "$3"
llvm-profdata merge raw/*.profraw -o merged.profdata
TIMEFORMAT='optimized build: %U %S %R'
time build "-fprofile-use=$PWD/merged.profdata"
