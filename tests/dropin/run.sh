#!/usr/bin/env bash
# Tests the drop-in and `gpumat run` against mocks of a BLAS, of libgpumat and of the CUDA driver.
# It hides any GPU, so it gives the same answers on every machine.
#   tests/dropin/run.sh BUILD
# shellcheck disable=SC2016 # the inner shells expand them
set -uo pipefail
build=$(realpath "${1:?usage: tests/dropin/run.sh BUILD}")
here=$(dirname "$(realpath "$0")")
gpumat=$build/bin/gpumat
dropin=$build/lib/libgpumat_blas.so
unset GPUMAT_{BACKEND,MATH,KERNEL,LOG,VERIFY,SCRATCH,PANEL} LD_PRELOAD
export CUDA_VISIBLE_DEVICES='' LC_ALL=C
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit 1
ulimit -c 0
passed=0 failed=0

# expect WHAT STATUS PATTERN COMMAND...: the glob covers stdout and stderr, with spaces for newlines.
expect() {
  local what=$1 wanted=$2 pattern=$3 output status
  shift 3
  output=$("$@" 2>&1 | tr -s '\n ' ' ')
  status=$?
  # shellcheck disable=SC2053 # it is a glob
  if ((status == wanted)) && [[ ${output% } == $pattern ]]; then
    passed=$((passed + 1))
  else
    failed=$((failed + 1))
    printf 'FAILED %s\n  wanted status %s and: %s\n  got status %s and: %s\n' "$what" "$wanted" "$pattern" "$status" "$output"
  fi
}

# library FILE SOURCE [FLAG...]
library() { ${CC:-cc} -shared -fPIC -I"$here/../../include" -o "$1" "$here/programs/$2.c" "${@:3}" || exit 1; }
mkdir cuda mocked alone 'with space' 'with space'/{bin,lib} broken tmp
${CC:-cc} -o loader "$here/programs/loader.c" -ldl || exit 1
for name in first second; do
  library "$name-blas.so" mock_blas -DNAME="\"$name\""
  library "$name.so" caller "$work/$name-blas.so"
done
library wheel-blas.so mock_blas -DNAME='"wheel"' -DDGEMM=scipy_dgemm_64_
library wheel.so caller -DDGEMM=scipy_dgemm_64_ -DINT=int64_t "$work/wheel-blas.so"
library unlinked.so caller
library orphan.so caller -DDGEMM=scipy_dgemm_64_ -DINT=int64_t
library cuda/libcuda.so.1 mock_cuda
soname=$(basename "$(readlink "$build/lib/libgpumat.so")")
library "mocked/$soname" mock_gpumat
cp "$dropin" alone
cp "$gpumat" 'with space/bin' && cp -P "$build"/lib/libgpumat{.so*,_blas.so} 'with space/lib'
: >broken/libopenblas.so.0

run=("$gpumat" run --)
report=("$gpumat" run --report --)

# ---- Whose BLAS is called
expect 'a small call' 0 'first nT right' "${run[@]}" ./loader 4 ./first.so
expect 'a large call with no GPU' 0 'first nT right *host dgemm 1 calls 2.000e+09 flops [!s]*' \
  "${report[@]}" ./loader 1000 ./first.so
expect 'each module keeps its own' 0 'first nT right second nT right first nT right' \
  "${run[@]}" ./loader 4 ./first.so ./second.so ./first.so
expect 'a preloaded BLAS comes first' 0 'second nT right *host dgemm 1 calls*' \
  env LD_PRELOAD="$work/second-blas.so" "${report[@]}" ./loader 4 ./first.so
expect "a module with none gets the system's" 0 right "${run[@]}" ./loader 4 ./unlinked.so
expect 'a name that no BLAS has' 0 'right *host dgemm 1 calls * openblas' "${report[@]}" ./loader 8 ./orphan.so
expect 'two copies of the drop-in' 0 'first nT right' "${run[@]}" 'with space/bin/gpumat' run ./loader 4 ./first.so
expect 'a system without OpenBLAS' 0 'wheel nT right' env LD_LIBRARY_PATH=broken "${run[@]}" ./loader 1000 ./wheel.so
expect 'no BLAS at all' 134 '*libopenblas*there is no other BLAS to call' \
  env LD_LIBRARY_PATH=broken "${run[@]}" ./loader 8 ./orphan.so

# ---- Options
expect 'backend=host' 0 'first nT right *flops backend=host' env GPUMAT_BACKEND=' Host' "${report[@]}" ./loader 4 ./first.so
expect 'a forced host kernel' 0 'right *flops loop' env GPUMAT_KERNEL=loop "${report[@]}" ./loader 4 ./wheel.so
expect 'the log' 0 'gpumat: gm_dgemm *m=4 * host declined (small*first nT right' env GPUMAT_LOG=1 "${run[@]}" ./loader 4 ./first.so
expect 'a bad variable' 1 'gpumat run: GPUMAT_BACKEND = "tpu"*' env GPUMAT_BACKEND=tpu "${run[@]}" echo ran
expect 'a bad log variable' 1 'gpumat run: GPUMAT_LOG = "2"*' env GPUMAT_LOG=2 "${run[@]}" echo ran
expect 'backend=gpu with none' 1 'gpumat run: *GPU*' env GPUMAT_BACKEND=gpu "${run[@]}" echo ran
expect 'a bad variable, preloaded by hand' 0 'libgpumat_blas: *"tpu"*cublas first nT right first nT right' \
  env GPUMAT_BACKEND=tpu LD_PRELOAD="$dropin" ./loader 4 ./first.so ./first.so
expect 'backend=gpu with none, preloaded by hand' 0 'first nT right' env GPUMAT_BACKEND=gpu LD_PRELOAD="$dropin" ./loader 4 ./first.so

# ---- Whatever libgpumat answers
mocked=("${report[@]}" env LD_LIBRARY_PATH=mocked)
expect 'the GPU takes a large call' 0 'right *GPU dgemm 1 calls 2.000e+09 flops mock*host all 0 *' "${mocked[@]}" ./loader 1000 ./first.so
expect 'but no small one' 0 'first nT right *GPU all 0 *flops small' "${mocked[@]}" ./loader 100 ./first.so
expect 'declined' 0 'first nT right *flops a mock reason' "${mocked[@]}" MOCK_STATUS=6 ./loader 1000 ./first.so
expect 'a bad argument' 0 'first nT right *flops bad or overlapping arguments' "${mocked[@]}" MOCK_STATUS=1 ./loader 1000 ./first.so
expect 'no backend' 0 'libgpumat_blas: *a mock reason first nT right *' "${mocked[@]}" MOCK_STATUS=2 ./loader 1000 ./first.so
for status in 3 4 5; do
  expect "status $status may have spoilt C" 134 'libgpumat_blas: *a mock reason*would be wrong gpumat: *' \
    "${mocked[@]}" MOCK_STATUS=$status ./loader 1000 ./first.so
done
: >"alone/$soname"
expect 'libgpumat cannot be loaded' 0 "libgpumat_blas: *$soname*first nT right" \
  env LD_PRELOAD="$work/alone/libgpumat_blas.so" ./loader 1000 ./first.so

# ---- The command
for options in '' -- --report '--report --'; do
  read -ra start <<<"$options"
  start=("$gpumat" run "${start[@]}")
  expect "arguments ($options)" 0 '<--help><><a b><$(x)><--><-Q>*' "${start[@]}" printf '<%s>' --help '' 'a b' '$(x)' -- -Q
  expect "stdin ($options)" 0 'typed*' "${start[@]}" cat <<<typed
  expect "exit status ($options)" 42 '*' "${start[@]}" sh -c 'exit 42'
  expect "death by a signal ($options)" 139 '*' "${start[@]}" sh -c 'kill -SEGV $$'
  expect "not found ($options)" 127 'gpumat run: "./none": No such file or directory*' "${start[@]}" ./none
  expect "not a program ($options)" 126 'gpumat run: "./cuda": Permission denied*' "${start[@]}" ./cuda
done
expect 'a signal is passed on' 7 'caught gpumat: *' \
  "${report[@]}" sh -c 'trap "echo caught; exit 7" TERM; kill $PPID; for i in $(seq 300); do sleep 0.1; done'
expect 'no program' 2 'gpumat run: a program is needed*' "$gpumat" run --report
expect 'a bad option' 2 '*"--fast" is not an option*' "$gpumat" run --fast true
expect 'a panel' 0 2048 "$gpumat" run --panel 2^11 printenv GPUMAT_PANEL
expect 'too wide a panel' 2 '*"99999" is more than 16384*' "$gpumat" run --panel 99999 true
library scalapack.so mock_scalapack
${CC:-cc} -DMAIN -o pdgemm "$here/programs/mock_scalapack.c" "$work/scalapack.so" || exit 1
expect 'only products get wide panels' 0 'NN 5000 100 100 by 1024 then 32' "$gpumat" run ./pdgemm 5000
expect "a panel's bytes fit an int" 0 'NN 1000000 100 100 by 134 then 32' "$gpumat" run ./pdgemm 1000000
expect 'a space in the path' 0 'first nT right *host dgemm 1 calls*' 'with space/bin/gpumat' run --report ./loader 4 ./first.so

# ---- The report
expect 'child processes count' 0 '*host dgemm 3 calls 3.840e+02 flops small' \
  "${report[@]}" sh -c './loader 4 ./first.so ./wheel.so; ./loader 4 ./second.so'
expect 'no calls' 0 '*GPU all 0 calls*host all 0 calls*no call arrived*' "${report[@]}" true
expect 'a static program' 0 '*never loaded*' "${report[@]}" /sbin/ldconfig --version
expect 'no file is left' 0 '' sh -c 'TMPDIR=tmp "$@" true 2>/dev/null; ls tmp' sh "${report[@]}"

# ---- Ranks
# rank GPUS INDEX COUNT [VARIABLE...]
rank() {
  env -u CUDA_VISIBLE_DEVICES LD_LIBRARY_PATH=cuda MOCK_GPUS="$1" OMPI_COMM_WORLD_LOCAL_RANK="$2" \
    OMPI_COMM_WORLD_LOCAL_SIZE="$3" "${@:4}" "$gpumat" run ${all_gpus:+--all-gpus} -- \
    sh -c 'echo "${CUDA_VISIBLE_DEVICES-all} ${GPUMAT_SCRATCH-default}"'
}
expect 'a GPU each' 0 '3 default' rank 4 3 4
expect 'two ranks a GPU' 0 '1 default' rank 4 5 8
expect 'the visible GPUs' 0 'GPU-aB default' rank 2 1 2 CUDA_VISIBLE_DEVICES='5, GPU-aB'
expect 'six share a GPU' 0 '0 10000000000' rank 2 4 11
expect 'five share the other' 0 '1 12000000000' rank 2 5 11
expect "the user's scratch" 0 '0 1G' rank 1 4 8 GPUMAT_SCRATCH=1G
expect 'a lone rank' 0 'all default' rank 4 0 1
expect 'no GPU' 0 'all default' rank 0 1 8
all_gpus=1 expect '--all-gpus' 0 'all default' rank 4 3 4
slurm=(env -u CUDA_VISIBLE_DEVICES LD_LIBRARY_PATH=cuda MOCK_GPUS=4 SLURM_LOCALID=2 SLURM_STEP_TASKS_PER_NODE='4(x2),3')
expect Slurm 0 2 "${slurm[@]}" "${run[@]}" printenv CUDA_VISIBLE_DEVICES
expect 'MPICH inside Slurm' 0 1 "${slurm[@]}" MPI_LOCALRANKID=1 MPI_LOCALNRANKS=2 "${run[@]}" printenv CUDA_VISIBLE_DEVICES

# ---- What a program sees of the library
expect 'it exports 80 BLAS names, p?gemm and one hook' 0 85 sh -c 'nm -D --defined-only "$1" | wc -l' sh "$dropin"
expect 'it needs no BLAS, CUDA or C++ library' 1 '' sh -c 'readelf -d "$1" | grep -E "NEEDED.*(blas|cuda|stdc|gpumat)"' sh "$dropin"

printf '%-32s %d passed, %d failed\n' drop-in "$passed" "$failed"
exit $((failed > 0))
