"""Prints the microseconds that a 4 x 4 product takes from Python, beside each library's own."""

import functools
import importlib
import importlib.util
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

import gpumat

CALLS = 500


def microseconds(call: Callable[[], object]) -> str:
    return f"{min(timeit.repeat(call, number=CALLS, repeat=20)) / CALLS * 1e6:12.1f}"


def report(name: str, module: Any, **place: str) -> None:
    a, b, out = (module.ones((4, 4), dtype=module.float32, **place) for _ in range(3))
    calls = [
        functools.partial(function, a, b, **output)
        for function in (gpumat.dot, module.matmul)
        for output in ({}, {"out": out})
    ]
    print(f"{name:12}", *map(microseconds, calls), flush=True)


print(f"{'arrays':12}", *(f"{h:>12}" for h in ("gpumat.dot", "with out", "matmul", "with out")))
report("NumPy", np)
if not gpumat.describe().startswith("GPU: missing"):
    for library, place in ("cupy", {}), ("torch", {"device": "cuda"}):
        if importlib.util.find_spec(library):
            report(library, importlib.import_module(library), **place)
