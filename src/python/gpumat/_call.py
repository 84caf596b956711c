"""Checks the layouts of a call's arrays, and binds their plan to a routine of the library."""

import functools
import itertools
from collections.abc import Callable
from ctypes import c_int, c_int64, c_void_p
from typing import Any, NamedTuple

from . import _plan
from ._arrays import Layout
from ._library import ELEMENT_TYPES, check, library
from ._plan import OPERANDS, Copies, Plan, Shape, Strided

# Planning takes several times as long as a small product, and programs repeat their shapes.
_remembered = functools.lru_cache(maxsize=1024)

_FLAGS = 3  # layout, transa and transb lead each call, as C ints


class Operation(NamedTuple):
    shape: Callable[[Shape, Shape], Shape]
    plan: Callable[[Strided, Strided, Strided], Plan | Copies]
    works_in_place: bool


PRODUCT = Operation(_plan.product_shape, _plan.plan_product, works_in_place=False)
ELEMENTWISE = Operation(_plan.elementwise_shape, _plan.plan_elementwise, works_in_place=True)


class Call(NamedTuple):
    shape: Shape  # of the result
    run: Callable[[complex, int, int, complex, int], None]  # alpha, a, b, beta, c
    copies: Copies  # if there are any, they must be made first, and `run` does nothing
    alignment: int
    spans: tuple[range, ...]  # the bytes that A, B and C may touch, from their addresses


@_remembered
def prepare(operation: Operation, a: Layout, b: Layout, out: Layout | None) -> Call:
    """Without `out`, the call is for a new dense array."""
    dtype = _common_dtype(a=a, b=b, out=out or a)
    shape = operation.shape(a[1], b[1])
    if out is not None and out[1] != shape:
        raise ValueError(f"out has shape {out[1]}, but the result has shape {shape}")
    layouts = a, b, out or (dtype, shape, None)
    idle = Call(shape, lambda *_: None, {}, dtype.alignment, tuple(map(_span, layouts)))
    if 0 in shape:
        return idle
    operands = [_in_elements(layout) for layout in layouts]
    if None in operands:
        return idle._replace(copies={x: layouts[x][1] for x in OPERANDS if operands[x] is None})
    plan = operation.plan(*filter(None, operands))
    if isinstance(plan, Plan):
        return idle._replace(run=_bind(plan, dtype))
    return idle._replace(copies=plan)


def _common_dtype(**layouts: Layout) -> Any:
    dtype = layouts["a"][0]
    for name, (own, _, _) in layouts.items():
        if own not in ELEMENT_TYPES:
            supported = ", ".join(map(str, ELEMENT_TYPES))
            raise TypeError(f"{name} has dtype {own}, but it must be one of {supported}")
        if own != dtype:
            raise TypeError(f"a has dtype {dtype} and {name} has {own}, but they must be the same")
    return dtype


def byte_strides(layout: Layout) -> Shape:
    dtype, shape, strides = layout
    return _plan.dense_strides(shape, dtype.itemsize) if strides is None else strides


def _span(layout: Layout) -> range:
    dtype, shape, _ = layout
    if 0 in shape:
        return range(0)
    reaches = [(size - 1) * s for size, s in zip(shape, byte_strides(layout), strict=True)]
    first = sum(reach for reach in reaches if reach < 0)
    return range(first, first + sum(map(abs, reaches)) + dtype.itemsize)


def _in_elements(layout: Layout) -> Strided | None:
    """None if the elements do not lie a whole number of elements apart."""
    dtype, shape, _ = layout
    if 0 in shape:
        return Strided(shape, (0,) * len(shape))
    steps = [s if size > 1 else 0 for size, s in zip(shape, byte_strides(layout), strict=True)]
    if any(step % dtype.itemsize for step in steps):
        return None
    return Strided(shape, tuple(step // dtype.itemsize for step in steps))


def _bind(plan: Plan, dtype: Any) -> Callable[[complex, int, int, complex, int], None]:
    letter, scalar = ELEMENT_TYPES[dtype]
    routine = getattr(library, f"gm_{letter}{plan.routine}")
    # Converting the integers here, once, is much faster than `argtypes`.
    leading = (*map(c_int, plan.leading[:_FLAGS]), *map(c_int64, plan.leading[_FLAGS:]))
    a_steps, b_steps, c_steps = (tuple(map(c_int64, steps)) for steps in plan.steps)

    def run(alpha: complex, a: int, b: int, beta: complex, c: int) -> None:
        inputs = scalar(alpha), c_void_p(a), *a_steps, c_void_p(b), *b_steps
        check(routine(*leading, *inputs, scalar(beta), c_void_p(c), *c_steps))

    def run_along_loops(alpha: complex, a: int, b: int, beta: complex, c: int) -> None:
        for index in itertools.product(*(range(axis.size) for axis in plan.loops)):
            along = list(zip(index, plan.loops, strict=True))
            da, db, dc = (
                dtype.itemsize * sum(i * axis.steps[x] for i, axis in along) for x in OPERANDS
            )
            run(alpha, a + da, b + db, beta, c + dc)

    return run_along_loops if plan.loops else run
