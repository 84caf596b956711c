"""Times the random cases of `gpumat bench sweep` through the other interfaces, beside a peer."""

import argparse
import functools
import math
import statistics
import subprocess
from collections.abc import Callable

import python_calls
from cases import Case, draw

Timer = Callable[[list[Case]], list[float]]  # gives the seconds of a call for each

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


def loses(ours: float, peer: float) -> bool:
    return peer < 0.97 * ours and ours > peer + 1e-6


def compare(title: str, cases: list[Case], time_ours: Timer, time_peer: Timer) -> None:
    """Each contender takes all the cases in turn, or its idle threads would slow the other's.

    Threads make times erratic, so a case that loses is measured again, and the best times stand.
    """
    if not cases:
        return
    ours, peer = dict.fromkeys(cases, math.inf), dict.fromkeys(cases, math.inf)
    losers = cases
    for _ in range(2):
        for best, timer in (ours, time_ours), (peer, time_peer):
            for case, seconds in zip(losers, timer(losers), strict=True):
                best[case] = min(best[case], seconds)
        losers = [case for case in losers if loses(ours[case], peer[case])]
    mean = statistics.geometric_mean(peer[case] / ours[case] for case in cases)
    print(
        f"{title}: {len(cases)} cases, geometric mean {mean:.2f}x, {len(losers)} lose", flush=True
    )
    for case in sorted(losers, key=lambda case: peer[case] / ours[case])[: options.worst]:
        times = f"{ours[case] * 1e6:9.1f} us against {peer[case] * 1e6:9.1f}"
        print(f"  {peer[case] / ours[case]:5.2f}x {times}  {case}", flush=True)


def in_fortran(contender: str, cases: list[Case]) -> list[float]:
    program = f"{options.build}/benchmarks/fortran_calls"
    line = [command, "run", program, "blas"] if contender == "drop-in" else [program, contender]
    listing = "".join(
        " ".join(map(str, case[: case._fields.index("row_major")])) + "\n" for case in cases
    )
    return [*map(float, subprocess.check_output(line, input=listing, text=True).split())]


def compare_in_fortran(ours: str, peer: str, wanted: Callable[[Case], bool]) -> None:
    drawn = draw(command, options.seed, options.cases, *HOST_LIMITS)
    cases = [case._replace(row_major=False) for case in drawn if wanted(case)]
    compare(
        f"{ours} beside {peer}", cases, *(functools.partial(in_fortran, x) for x in (ours, peer))
    )


def suits_matmul(case: Case) -> bool:
    plain = case.batch == 1 and case.beta == 0 and "C" not in case.transa + case.transb
    return plain and case.routine in ("gemm", "gemv")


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
        library = python_calls.Library(interface, max(case.bytes for case in cases))
        cases = [*map(python_calls.varied, cases)]
        compare(interface, cases, library.time_gpumat, library.time_operators)
