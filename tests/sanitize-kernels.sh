#!/usr/bin/env bash
# Runs a sample of random calls of each of the library's own GPU kernels under compute-sanitizer's tools.
#   tests/sanitize-kernels.sh build [KERNEL...]
set -euo pipefail
program=${1:?usage: tests/sanitize-kernels.sh BUILD [KERNEL...]}/tests/api-tests
shift
if (($# == 0)); then
  mapfile -t kernels < <("$program" --list 'sample/*' | cut -d/ -f2)
  set -- "${kernels[@]}"
fi
hash compute-sanitizer
unset GPUMAT_{BACKEND,MATH,KERNEL,LOG,VERIFY,SCRATCH}
export GPUMAT_REQUIRE_GPU=1 OPENBLAS_NUM_THREADS=1 program

# Where cuBLAS cannot be loaded the library's own kernels do its work, so every report is theirs.
no_cublas=$(mktemp -d)
trap 'rm -r "$no_cublas"' EXIT
touch "$no_cublas"/libcublas.so.{12,13}
export LD_LIBRARY_PATH=$no_cublas${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

sanitize() {
  local report verdict=clean
  # The library asks CUDA questions to which an error is an answer. And when C is a triangle, the
  # copy to the host takes along the unwritten half of a tile, which it then drops.
  report=$(compute-sanitizer --tool "$1" --error-exitcode 1 --report-api-errors no --print-limit 4 \
    --show-backtrace device --check-api-memory-access no "$program" "sample/$2" 2>&1) || { verdict=FAILED && echo "$report"; }
  printf '%-10s %-16s %s (%d s)\n' "$1" "$2" $verdict $SECONDS
  [[ $verdict == clean ]]
}
export -f sanitize
# shellcheck disable=SC2016 # the inner shell expands it
for tool in racecheck memcheck initcheck; do printf "$tool %s\n" "$@"; done |
  xargs -n 2 -P "${GPUMAT_TEST_JOBS:-$(nproc)}" bash -c 'sanitize "$@"' sanitize
