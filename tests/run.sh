#!/usr/bin/env bash
# Runs the test programs of a build folder: all tests, or those that match a pattern.
#   tests/run.sh build ['options/*' ...]
# Each group has a process of its own, because one fault on the GPU ends a process's use of CUDA.
set -uo pipefail
build=${1:?usage: tests/run.sh BUILD [PATTERN...]}
shift
unset GPUMAT_{BACKEND,MATH,KERNEL,LOG,VERIFY,SCRATCH}
jobs=${GPUMAT_TEST_JOBS:-$((($(nproc) + 1) / 2))}
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
trap 'wait; exit 1' TERM # under `timeout`, each group still says where it was

# Prints what went wrong and what was measured, but not CMocka's line for each test.
run_group() {
  local program=$1 group=$2 log=$logs/${1##*/}-$2 start=$SECONDS status counts
  shift 2
  trap : TERM
  "$program" "$@" >"$log" 2>&1
  status=$?
  counts=$(grep -E '^[0-9]+ passed, ' "$log")
  if [[ -z $counts || ($status != 0 && $counts == *' 0 failed'*) ]]; then
    grep -F '[ RUN ' "$log" | tail -n 1 | sed "s/.*] /exit status $status in or after /" >>"$log"
    counts="0 passed, $# failed, 0 skipped"
  fi
  echo "$counts" >"$log.counts"
  {
    grep -vE '^\[( RUN|  +OK|=|  ERROR   \] --- \[   LINE.*main.cpp|  (PASSED|SKIPPED|FAILED|LINE))|^skipped |^[0-9]+ passed, |TEST\(S\)$|^$' "$log"
    printf '%-32s %s (%d s)\n' "$group" "$counts" $((SECONDS - start))
  } >"$log.report"
  cat "$log.report"
}

run_groups() {
  local wanted=$1 program names group
  shift
  for program in "$build"/tests/{api,unit,staging}-tests; do
    names=$("$program" --list "$@") || exit 1
    for group in $(cut -d/ -f1 <<<"$names" | sort -u | grep "$wanted" slow); do
      while (($(jobs -pr | wc -l) >= jobs)); do wait -n; done
      mapfile -t tests < <(grep "^$group/" <<<"$names")
      run_group "$program" "$group" "${tests[@]}" &
    done
  done
  wait
}

OPENBLAS_NUM_THREADS=2 run_groups -vx "$@"
jobs=1 # the slow tests fill the GPU
run_groups -x "$@"

find "$logs" -name '*.counts' -exec cat {} + | awk '
  { passed += $1; failed += $3; skipped += $5 }
  END {
    if (NR == 0) print "No test matches. Patterns look like \"options/*\"."
    printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
    exit failed > 0 || NR == 0
  }'
