"""Prints the microseconds of a call on 4 x 4 arrays from Python, beside each library's own."""

import functools
import importlib
import importlib.util
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

import gpumat

CALLS = 500
HEADINGS = "gpumat.dot", "matmul", "gpumat.multiply", "multiply"


def microseconds(call: Callable[[], object]) -> str:
    return f"{min(timeit.repeat(call, number=CALLS, repeat=10)) / CALLS * 1e6:16.2f}"


def report(name: str, module: Any, **place: str) -> None:
    a, b, out = (module.ones((4, 4), dtype=module.float32, **place) for _ in range(3))
    functions = gpumat.dot, module.matmul, gpumat.multiply, module.multiply
    for title, output in (name, {}), ("  with out", {"out": out}):
        calls = (functools.partial(function, a, b, **output) for function in functions)
        print(f"{title:22}", *map(microseconds, calls), flush=True)


print(f"{'arrays':22}", *(f"{heading:>16}" for heading in HEADINGS))
report("NumPy", np)
if not gpumat.describe().startswith("GPU: missing"):
    report("NumPy, CUDA started", np)
    for library, place in ("cupy", {}), ("torch", {"device": "cuda"}):
        if importlib.util.find_spec(library):
            report(library, importlib.import_module(library), **place)
