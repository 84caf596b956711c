"""From the shapes and strides of A, B and C to BLAS arguments. Nothing here touches an array."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

Shape = tuple[int, ...]
A, B, C = OPERANDS = range(3)

ROW_MAJOR, COL_MAJOR = 101, 102
NO_TRANS, TRANS = 111, 112


class Strided(NamedTuple):
    shape: Shape
    strides: Shape  # in elements


class Axis(NamedTuple):
    size: int
    steps: Shape  # the strides of A, B and C; 0 where one is broadcast


class Plan(NamedTuple):
    """Call routine(*leading, alpha, a, *steps[A], b, *steps[B], beta, c, *steps[C])."""

    routine: str
    leading: Shape
    steps: tuple[Shape, ...]
    loops: Sequence[Axis]  # the call is repeated along these


# The operands that BLAS cannot express, each with the shape of the dense copy that it can.
Copies = dict[int, Shape]

_UNIT_AXIS = Axis(1, (0, 0, 0))


def dense_strides(shape: Shape, itemsize: int = 1) -> Shape:
    return tuple(itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def product_shape(a: Shape, b: Shape) -> Shape:
    shapes = f"a has shape {a} and b has shape {b}"
    if not a or not b:
        raise ValueError(f"{shapes}, but a matrix product needs at least one dimension in each")
    b_rows = b[-2] if len(b) > 1 else b[0]
    if a[-1] != b_rows:
        raise ValueError(f"{shapes}, but a's {a[-1]} columns do not match b's {b_rows} rows")
    stack = _broadcast(a[:-2], b[:-2], f"{shapes}, but their stacks do not broadcast")
    return stack + a[-2:-1] + (b[-1:] if len(b) > 1 else ())


def elementwise_shape(a: Shape, b: Shape) -> Shape:
    return _broadcast(a, b, f"a has shape {a} and b has shape {b}, but they do not broadcast")


def _broadcast(a: Shape, b: Shape, complaint: str) -> Shape:
    try:
        return np.broadcast_shapes(a, b)
    except ValueError:
        raise ValueError(complaint) from None


def plan_product(*operands: Strided) -> Plan | Copies:
    a, b, c = operands
    if len(b.shape) == 1:
        b, c = _with_unit_axis(b, 0), _with_unit_axis(c, 0)
    if len(a.shape) == 1:
        a, c = _with_unit_axis(a, 1), _with_unit_axis(c, 1)
    m = Axis(c.shape[-2], (a.strides[-2], 0, c.strides[-2]))
    n = Axis(c.shape[-1], (0, b.strides[-1], c.strides[-1]))
    k = Axis(a.shape[-1], (a.strides[-1], b.strides[-2], 0))
    stack = _merged(_axes([Strided(x.shape[:-2], x.strides[:-2]) for x in (a, b, c)]))

    # A stack times one matrix is often a single tall product, which is faster than a batch.
    if stack and m.size > 1 and (tall := _joined(stack[-1], m)):
        tall_matrices = _matrices([(tall, k), (k, n), (tall, n)])
        if None not in tall_matrices:
            m = tall
            stack.pop()

    matrices = _matrices([(m, k), (k, n), (m, n)])
    unfit = [
        x
        for x in OPERANDS
        if matrices[x] is None or any(axis.steps[x] < (1 if x == C else 0) for axis in stack)
    ]
    if unfit:
        return {x: operands[x].shape for x in unfit}
    flags, (lda, ldb, ldc) = _flags_and_lds(matrices)
    leading = (*flags, m.size, n.size, k.size)
    if not stack:
        return Plan("gemm", leading, ((lda,), (ldb,), (ldc,)), ())
    *loops, batch = sorted(stack)
    stride_a, stride_b, stride_c = batch.steps
    steps = ((lda, stride_a), (ldb, stride_b), (ldc, stride_c, batch.size))
    return Plan("gemm_batch_strided", leading, steps, loops)


def plan_elementwise(*operands: Strided) -> Plan | Copies:
    shape = operands[C].shape
    axes = _axes(operands)
    *outer, m, n = _UNIT_AXIS, _UNIT_AXIS, *_merged(axes)
    if any(axis.size > 1 for axis in outer):
        dense = _axes([Strided(shape, dense_strides(shape))] * len(OPERANDS))
        return {
            x: shape
            for x in OPERANDS
            if [axis.steps[x] for axis in axes] != [axis.steps[x] for axis in dense]
        }
    matrices = _matrices([(m, n)] * len(OPERANDS))
    if None in matrices:
        return {x: shape for x in OPERANDS if matrices[x] is None}
    flags, lds = _flags_and_lds(matrices)
    return Plan("had", (*flags, m.size, n.size), tuple((ld,) for ld in lds), ())


def _with_unit_axis(x: Strided, axes_after: int) -> Strided:
    at = len(x.shape) - axes_after
    return Strided((*x.shape[:at], 1, *x.shape[at:]), (*x.strides[:at], 0, *x.strides[at:]))


def _axes(operands: Sequence[Strided]) -> list[Axis]:
    """The axes of C that are longer than 1, with A and B broadcast along them."""

    def step(x: Strided, axis: int) -> int:
        return x.strides[axis] if -axis <= len(x.shape) and x.shape[axis] != 1 else 0

    shape = operands[C].shape
    return [
        Axis(size, tuple(step(x, axis) for x in operands))
        for axis, size in enumerate(shape, -len(shape))
        if size != 1
    ]


def _joined(outer: Axis, inner: Axis) -> Axis | None:
    if outer.steps != tuple(step * inner.size for step in inner.steps):
        return None
    return Axis(outer.size * inner.size, inner.steps)


def _merged(axes: Iterable[Axis]) -> list[Axis]:
    """As few axes as cover the same elements, in the order of C's memory."""
    merged: list[Axis] = []
    for axis in sorted(axes, key=lambda axis: -axis.steps[C]):
        if merged and (joined := _joined(merged[-1], axis)):
            merged[-1] = joined
        else:
            merged.append(axis)
    return merged


class _Matrix(NamedTuple):
    layout: int
    ld: int


def _matrices(rows_and_cols: Iterable[tuple[Axis, Axis]]) -> list[_Matrix | None]:
    return [_matrix(x, rows, cols) for x, (rows, cols) in enumerate(rows_and_cols)]


def _matrix(x: int, rows: Axis, cols: Axis) -> _Matrix | None:
    if rows.size == 0 or cols.size == 0:
        return _Matrix(ROW_MAJOR, max(cols.size, 1))
    for layout, outer, inner in (ROW_MAJOR, rows, cols), (COL_MAJOR, cols, rows):
        ld = outer.steps[x] if outer.size > 1 else inner.size
        if (inner.size == 1 or inner.steps[x] == 1) and ld >= inner.size:
            return _Matrix(layout, ld)
    return None


def _flags_and_lds(matrices: Iterable[_Matrix | None]) -> tuple[Shape, Shape]:
    """The call takes C's layout, in which an input of the other layout is a transposed one."""
    a, b, c = filter(None, matrices)
    transposes = (NO_TRANS if x.layout == c.layout else TRANS for x in (a, b))
    return (c.layout, *transposes), (a.ld, b.ld, c.ld)
