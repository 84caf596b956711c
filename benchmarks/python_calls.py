"""Times the cases through the Python package, and through each array library's own operators."""

import importlib
import math
import random
import time
from collections.abc import Callable
from typing import Any

from cases import Case

import gpumat

DTYPES = {"s": "float32", "d": "float64", "c": "complex64", "z": "complex128"}
ROUND_SECONDS = 5e-4


class Library:
    """Cuts the arrays of a case from three blocks of normal numbers."""

    def __init__(self, name: str, most_bytes: int) -> None:
        self.module = module = importlib.import_module(name)
        self.wait: Callable[[], object] = lambda: None
        floats = 3, 4 * math.ceil(most_bytes / 8)  # a view with a step spans twice its bytes
        if name == "torch":
            self.wait, singles = module.cuda.synchronize, module.randn(floats, device="cuda")
            doubles = singles[:, : floats[1] // 2].double()
        else:
            singles = module.random.default_rng(1).standard_normal(floats, module.float32)
            doubles = singles[:, : floats[1] // 2].astype(float)
            if name == "cupy":
                self.wait = module.cuda.Device().synchronize
        self.blocks = {"s": singles, "c": singles, "d": doubles, "z": doubles}

    def matrix(self, case: Case, block: int, rows: int, cols: int, op: str, step: int = 1) -> Any:
        by_rows = case.row_major == (op == "N")
        lines, length = (rows, cols) if by_rows else (cols, rows)
        shape = case.batch, lines, step * length + case.pad
        flat = self.blocks[case.letter][block].view(getattr(self.module, DTYPES[case.letter]))
        stack = flat[: math.prod(shape)].reshape(shape)[..., : step * length : step]
        stack = stack if by_rows else stack.swapaxes(1, 2)
        return (stack.conj() if op == "C" else stack)[0 if case.batch == 1 else ...]

    def operands(self, case: Case) -> tuple[Any, Any, Any]:
        m, n, k = case.m, case.n, case.k
        c = self.matrix(case, 2, m, n, "N")
        if case.routine.startswith("gedot"):
            a, b = (self.matrix(case._replace(pad=0), x, m * n, 1, "N")[:, 0] for x in (0, 1))
            return a, b, None
        a = self.matrix(case, 0, m, k if case.is_product else n, case.transa, case.a_step)
        if case.routine in ("syrk", "herk"):
            return a, a.T.conj() if case.routine == "herk" else a.T, c
        rows = 1 if case.b_part == "row" else k if case.is_product else m
        b = self.matrix(case, 1, rows, 1 if case.b_part == "column" else n, case.transb)
        if case.routine == "gemv":
            return a, b[:, 0], c[:, 0]
        return a, b[0] if case.b_part == "matrix" else b, c

    def time_gpumat(self, cases: list[Case]) -> list[float]:
        return [self.seconds(_our_call(case, *self.operands(case))) for case in cases]

    def time_operators(self, cases: list[Case]) -> list[float]:
        return [self.seconds(_own_call(case, *self.operands(case))) for case in cases]

    def seconds(self, call: Callable[[], object]) -> float:
        """Of one among calls that are queued back to back."""

        def each(calls: int) -> float:
            self.wait()
            start = time.perf_counter()
            for _ in range(calls):
                call()
            self.wait()
            return (time.perf_counter() - start) / calls

        each(1)
        once = each(1)
        calls = int(ROUND_SECONDS / once)
        return min(each(calls), each(calls)) if calls else once


def _our_call(case: Case, a: Any, b: Any, c: Any) -> Callable[[], object]:
    function = gpumat.multiply if case.routine == "had" else gpumat.gemm
    return (lambda: function(a, b, c, beta=1)) if case.beta else lambda: function(a, b)


def _own_call(case: Case, a: Any, b: Any, c: Any) -> Callable[[], object]:
    if case.routine == "had":
        return (lambda: c.__iadd__(a * b)) if case.beta else lambda: a * b
    return (lambda: c.__iadd__(a @ b)) if case.beta else lambda: a @ b


def varied(case: Case) -> Case:
    """Gives some cases what BLAS has no argument for."""
    pick = random.Random(str(case)).choice
    if case.routine.startswith("gedot"):
        return case
    parts = ["row", "column"] if case.routine == "had" else ["matrix"] if case.batch > 1 else []
    return case._replace(a_step=pick([1] * 9 + [2]), b_part=pick([*parts, "", "", ""]))
