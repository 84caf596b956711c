"""Times the random cases of `gpumat bench sweep` through the other interfaces, beside a peer."""

import argparse
import functools
import statistics
import subprocess
from collections.abc import Callable

import python_calls
from cases import Case, draw

Timings = list[tuple[str, float, float]]  # the case, our seconds and the peer's

# The most bytes in an array and the most operations, which keep a call to some milliseconds.
HOST_LIMITS = 32e6, 2e10
GPU_LIMITS = 256e6, 1e11
MOST_INTRINSIC_FLOPS = 1e8  # Fortran's matmul has one thread

parser = argparse.ArgumentParser(description=__doc__)
INTERFACES = "numpy", "cupy", "torch", "fortran", "drop-in"
parser.add_argument("interfaces", nargs="+", choices=INTERFACES)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--cases", type=int, default=300)
parser.add_argument("--worst", type=int, default=5, help="how many slow cases to name")
parser.add_argument("--build", default="build", help="the folder that `make benchmarks` filled")
options = parser.parse_args()
command = f"{options.build}/bin/gpumat"


def report(title: str, timings: Timings) -> None:
    """A case loses if it is slower than the peer by both 3% and 1 us."""
    slow = [t for t in timings if t[2] < 0.97 * t[1] and t[1] > t[2] + 1e-6]
    mean = statistics.geometric_mean(peer / ours for _, ours, peer in timings)
    print(f"{title}: {len(timings)} cases, geometric mean {mean:.2f}x, {len(slow)} lose")
    for case, ours, peer in sorted(slow, key=lambda t: t[2] / t[1])[: options.worst]:
        print(
            f"  {peer / ours:5.2f}x {ours * 1e6:9.1f} us against {peer * 1e6:9.1f}  {case}",
            flush=True,
        )


@functools.cache
def fortran_seconds(contender: str, cases: tuple[Case, ...]) -> dict[Case, float]:
    program = f"{options.build}/benchmarks/fortran_calls"
    line = [command, "run", program, "blas"] if contender == "drop-in" else [program, contender]
    listing = "".join(" ".join(map(str, case[:-1])) + "\n" for case in cases)
    answers = subprocess.check_output(line, input=listing, text=True).split()
    return dict(zip(cases, map(float, answers), strict=True))


def compare_in_fortran(ours: str, peer: str, wanted: Callable[[Case], bool]) -> None:
    cases = tuple(case._replace(row_major=False) for case in host_cases)
    chosen = tuple(filter(wanted, cases))
    our_seconds = fortran_seconds(ours, chosen)
    peer_seconds = fortran_seconds(peer, cases if peer == "blas" else chosen)
    report(f"{ours} beside {peer}", [(str(c), our_seconds[c], peer_seconds[c]) for c in chosen])


def suits_matmul(case: Case) -> bool:
    plain = case.batch == 1 and case.beta == 0 and "C" not in case.transa + case.transb
    return plain and case.routine in ("gemm", "gemv")


host_cases = draw(command, options.seed, options.cases, *HOST_LIMITS)
for interface in options.interfaces:
    if interface == "fortran":
        compare_in_fortran("module", "blas", lambda _: True)
        compare_in_fortran("gm_matmul", "blas", suits_matmul)
        compare_in_fortran(
            "gm_matmul", "matmul", lambda c: suits_matmul(c) and c.flops <= MOST_INTRINSIC_FLOPS
        )
    elif interface == "drop-in":
        compare_in_fortran("drop-in", "blas", lambda c: c.routine in ("gemm", "syrk", "herk"))
    else:
        limits = HOST_LIMITS if interface == "numpy" else GPU_LIMITS
        cases = draw(command, options.seed, options.cases, *limits)
        report(interface, python_calls.compare(interface, cases))
