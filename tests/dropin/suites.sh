#!/usr/bin/env bash
# Runs other people's test suites under `gpumat run`. They exit with 0 when they fail, and pass
# without the drop-in too, so this asserts their counts and that their calls arrived.
#   tests/dropin/suites.sh BUILD WHERE [SUITE...]
# WHERE is who must compute the calls: `default` (as for a user), `host` (libgpumat's own host
# kernel, which tests the reading of every argument without a GPU) or `gpu` (every size).
# shellcheck disable=SC2317 # the suites are called by name
set -uo pipefail
usage='usage: tests/dropin/suites.sh BUILD default|host|gpu [SUITE...]'
build=$(realpath "${1:?$usage}")
where=${2:?$usage}
shift 2
here=$(dirname "$(realpath "$0")")
debian=${GPUMAT_SUITES:-/usr/lib/$(uname -m)-linux-gnu} # holds blas/, lapack/ and scalapack/
python=${PYTHON:-python3}

unset GPUMAT_{BACKEND,MATH,KERNEL,LOG,VERIFY,SCRATCH,PANEL}
case $where in
  default) arrival='(GPU|host) +ROUTINE ' ;;
  host) export GPUMAT_KERNEL=openblas && arrival='host +ROUTINE .* openblas$' ;;
  gpu) export GPUMAT_BACKEND=gpu && arrival='GPU +ROUTINE ' ;;
  *) echo "$usage" >&2 && exit 2 ;;
esac
export OPENBLAS_NUM_THREADS=1
run=("$build/bin/gpumat" run --report --)
# Ranks talk through shared memory, and to mpirun on the loopback interface.
mpirun=(mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl 'self,vader'
  --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit 1
failures=0

complain() {
  echo "FAILED $1"
  tail -n 25 log
  failures=$((failures + 1))
}

# judge NAME COUNT PATTERN ROUTINE...: `log` has COUNT lines with PATTERN, and each routine arrived.
judge() {
  local name=$1 wanted=$2 pattern=$3 found routine
  shift 3
  found=$(grep -cE "$pattern" log)
  ((found == wanted)) || { complain "$name: $found lines match '$pattern', not $wanted" && return; }
  ! grep -E 'FAILED|FATAL|SUSPECT|NOT DETECTED|failed to pass' log || { complain "$name" && return; }
  for routine; do
    grep -qE "^gpumat: ${arrival/ROUTINE/$routine}" log ||
      { complain "$name: no $routine call arrived where it should ($where)" && return; }
  done
  # Where every size is forced, no reason but these may keep a call from libgpumat's kernels.
  if [[ $where != default ]] && grep -E '^gpumat: host +[sdcz]' log |
    grep -vE "bad or overlapping|nothing to do|after a fork$([[ $where == host ]] && echo '|openblas$|loop$')"; then
    complain "$name: those calls went astray" && return
  fi
  awk -v name="$name" -v result="$found x '$pattern'" '$1 == "gpumat:" && $3 == "all" { calls[$2] += $4 }
    END { printf "ok %-14s %s; calls: %d GPU, %d host\n", name, result, calls["GPU"], calls["host"] }' log
}

level3_routines() { echo "$1gemm" "$1syrk" "$([[ $1 == [cz] ]] && echo "$1herk")"; }
by_type() { if [[ $1 == [sd] ]]; then echo "$2"; else echo "$3"; fi; }

# shellcheck disable=SC2046 # one word for each routine
netlib() {
  local t=$1
  "${run[@]}" "$debian/blas/xblat3$t" <"$debian/blas/${t}blat3.in" &>log
  cat "${t}blat3.out" >>log
  judge "xblat3$t" "$(by_type "$t" 12 18)" PASSED $(level3_routines "$t")
  LD_LIBRARY_PATH=$debian/blas${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} \
    "${run[@]}" "$debian/blas/x${t}cblat3" <"$debian/blas/${t}in3" &>log
  judge "x${t}cblat3" "$(by_type "$t" 18 27)" PASSED $(level3_routines "$t")
}
suite_blas3-s() { netlib s; }
suite_blas3-d() { netlib d; }
suite_blas3-c() { netlib c; }
suite_blas3-z() { netlib z; }

# The drop-in has no level 2 routine, so here the proof is that it was loaded and stayed out of the way.
suite_blas2() {
  local t
  for t in s d c z; do
    "${run[@]}" "$debian/blas/xblat2$t" <"$debian/blas/${t}blat2.in" &>log
    cat "${t}blat2.out" >>log
    grep -q 'no call arrived' log || complain "xblat2$t: the drop-in was not loaded"
    judge "xblat2$t" "$(by_type "$t" 32 34)" PASSED
    LD_LIBRARY_PATH=$debian/blas "${run[@]}" "$debian/blas/x${t}cblat2" <"$debian/blas/${t}in2" &>log
    grep -q 'no call arrived' log || complain "x${t}cblat2: the drop-in was not loaded"
    judge "x${t}cblat2" "$(by_type "$t" 48 51)" PASSED
  done
}

suite_lapack() {
  LD_LIBRARY_PATH=$debian/lapack "${run[@]}" "$debian/lapack/xlintstd" <"$debian/lapack/dtest.in" &>log
  judge xlintstd 44 'passed the threshold' dgemm dsyrk
}

suite_scalapack() {
  cp "$debian/scalapack/openmpi-tests/LU.dat" .
  "${mpirun[@]}" -n 4 "${run[@]}" "$debian/scalapack/openmpi-tests/xdlu" &>log
  judge xdlu 3 ' (240 tests completed and passed|0 tests completed and failed|0 tests skipped)' dgemm
}

# The drop-in changes the panel width of the products among these.
suite_pblas() {
  cp "$debian/scalapack/openmpi-tests/PBLAS/PDBLAS3TST.dat" .
  "${mpirun[@]}" -n 4 "${run[@]}" "$debian/scalapack/openmpi-tests/PBLAS/dpb3tst" &>log
  sed -i '/SUBROUTINE  TOTAL TESTS/d' log # a heading with the word FAILED
  judge dpb3tst 8 ' 16 +16 +0 +0$' dgemm
}

suite_hpcc() {
  sed -E 's/^2( +Ps)/1\1/' /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt
  "${mpirun[@]}" -n 2 "${run[@]}" hpcc &>log
  cat hpccoutf.txt >>log
  judge hpcc 1 '^Success=1' dgemm
}

suite_pdgemm() {
  "${mpirun[@]}" -n 4 "${run[@]}" "$build/examples/pdgemm" 1500 1 &>log
  judge pdgemm 1 PASSED dgemm
  # ScaLAPACK's own panels of 32 would make 47 calls on each rank.
  awk '$3 == "all" { calls += $4 } END { exit calls > 4 * 4 }' log || complain "pdgemm: narrow panels"
}

all_routines=({s,d,c,z}gemm {s,d,c,z}syrk {c,z}herk)
suite_numpy() {
  "${run[@]}" "$python" "$here/numpy_check.py" &>log
  judge numpy 1 '^77 checks passed' "${all_routines[@]}"
}

suite_octave() {
  "${run[@]}" octave-cli --norc --no-history "$here/octave_check.m" &>log
  judge octave 1 '^32 checks passed' "${all_routines[@]}"
}

(($# > 0)) || set -- blas3-{s,d,c,z} blas2 lapack scalapack pblas hpcc pdgemm numpy octave
for suite; do
  [[ $(type -t "suite_$suite") == function ]] || { echo "There is no suite named $suite" >&2 && exit 2; }
  "suite_$suite"
done
exit $((failures > 0))
