"""The products: they view the arrays, copy what BLAS cannot take, and make the call."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from ._arrays import NUMPY, Array, View, family_of
from ._call import ELEMENTWISE, PRODUCT, Call, Operation, byte_strides, prepare
from ._library import Certificate, read_certificate
from ._plan import OPERANDS, A, B, C, Copies
from ._streams import run_in_order, run_on

# Bounds NumPy's search for a shared element. Past it, the arrays count as overlapping.
_MOST_OVERLAP_WORK: Any = 10_000  # its stubs admit only -1 and 0


def dot(a: Array, b: Array, out: Array | None = None) -> Any:
    """Returns the matrix product `a @ b`, of vectors, matrices or stacks of matrices."""
    return _compute(PRODUCT, a, b, out, 1.0, 0.0)


def gemm(
    a: Array, b: Array, out: Array | None = None, *, alpha: complex = 1.0, beta: complex = 0.0
) -> Any:
    """Returns `alpha * (a @ b) + beta * out`, in `out` if given. If beta is 0, out is not read."""
    return _compute(PRODUCT, a, b, out, alpha, beta)


def multiply(
    a: Array, b: Array, out: Array | None = None, *, alpha: complex = 1.0, beta: complex = 0.0
) -> Any:
    """Returns the elementwise `alpha * (a * b) + beta * out`, in `out` if given."""
    return _compute(ELEMENTWISE, a, b, out, alpha, beta)


def last_certificate(result: Array) -> Certificate:
    """Waits for this thread's last result, and tells whether a tensor-core scheme computed it."""
    stream = family_of(result).view(result)[2]
    return read_certificate() if stream is None else run_on(stream, read_certificate)


def _compute(operation: Operation, a: Any, b: Any, out: Any, alpha: complex, beta: complex) -> Any:
    a_family, b_family = family_of(a), family_of(b)
    a_view, b_view = a_family.view(a), b_family.view(b)
    if out is not None:
        c_view = family_of(out).view(out)
        if not c_view[3]:
            raise ValueError(f"out is a {type(out).__name__} that cannot be written in place")
        call = prepare(operation, a_view[0], b_view[0], c_view[0])
        overlaps = _overlaps_output(operation, call, (a_view, b_view, c_view))
        _run(operation, call, (a_view, b_view, c_view), alpha, beta, overlaps)
        return out
    if beta:
        raise ValueError(f"beta = {beta}, but there is no out for it to scale")
    call = prepare(operation, a_view[0], b_view[0], None)
    # The result is like the input on the GPU, or else like the one that is not NumPy's.
    like_b = a_view[2] is None and (b_view[2] is not None or a_family is NUMPY)
    family, like = (b_family, b_view) if like_b else (a_family, a_view)
    result = family.empty(like[4], call.shape, like[0][0])
    _run(operation, call, (a_view, b_view, family_of(result).view(result)), alpha, beta)
    return result[()] if not call.shape and isinstance(result, np.ndarray) else result


def _run(
    operation: Operation,
    call: Call,
    views: tuple[View, ...],
    alpha: complex,
    beta: complex,
    overlaps: bool = False,
) -> None:
    (_, a, a_stream, _, _), (_, b, b_stream, _, _), (_, c, c_stream, _, _) = views
    if call.copies or overlaps or (a | b | c) % call.alignment:
        copies = {x: views[x][0][1] for x in OPERANDS if views[x][1] % call.alignment}
        copies |= call.copies | ({C: call.shape} if overlaps else {})
        _run_on_copies(operation, views, copies, alpha, beta)
    elif a_stream is None and b_stream is None and c_stream is None:
        call.run(alpha, a, b, beta, c)
    else:
        run_in_order((a_stream, b_stream, c_stream), call.run, alpha, a, b, beta, c)


def _run_on_copies(
    operation: Operation, views: tuple[View, ...], copies: Copies, alpha: complex, beta: complex
) -> None:
    """Each array's own library copies it, on its own stream."""
    dense = list(views)
    for x, shape in copies.items():
        (dtype, _, _), _, _, _, array = views[x]
        family = family_of(array)
        copy = family.empty(array, shape, dtype)
        if x != C or beta:
            copy[...] = array
        dense[x] = family.view(copy)
    call = prepare(operation, *(view[0] for view in dense))
    _run(operation, call, tuple(dense), alpha, beta)
    if C in copies:
        views[C][4][...] = dense[C][4]


def _overlaps_output(operation: Operation, call: Call, views: tuple[View, ...]) -> bool:
    c_address, c_span = views[C][1], call.spans[C]
    for x in A, B:
        distance, span = views[x][1] - c_address, call.spans[x]
        if distance + span.stop <= c_span.start or distance + span.start >= c_span.stop:
            continue
        if not (span and c_span) or (operation.works_in_place and views[x][:2] == views[C][:2]):
            continue
        if np.may_share_memory(_outline(views[x]), _outline(views[C]), max_work=_MOST_OVERLAP_WORK):
            return True
    return False


def _outline(view: View) -> Any:
    """A NumPy array at the same addresses, which may be a GPU's. It must never be read."""
    layout, address, *_ = view
    interface = {
        "version": 3,
        "typestr": layout[0].str,
        "shape": layout[1],
        "strides": byte_strides(layout),
        "data": (address, True),
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface))
