"""Matrix products on the GPU or the host, for NumPy, CuPy, PyCUDA and PyTorch arrays."""

from typing import Any, NamedTuple

from . import _native
from ._arrays import Array
from ._native import Error, describe, last_route, release_memory

__version__ = _native.version()
__all__ = [
    "Certificate",
    "Error",
    "describe",
    "dot",
    "gemm",
    "last_certificate",
    "last_route",
    "multiply",
    "release_memory",
    "set_option",
]


def dot(a: Array, b: Array, out: Array | None = None) -> Any:
    """Returns the matrix product `a @ b`, of vectors, matrices or stacks of matrices."""
    return _native.product(a, b, out, 1.0, 0.0)


def gemm(
    a: Array, b: Array, out: Array | None = None, *, alpha: complex = 1.0, beta: complex = 0.0
) -> Any:
    """Returns `alpha * (a @ b) + beta * out`, in `out` if given. If beta is 0, out is not read."""
    return _native.product(a, b, out, alpha, beta)


def multiply(
    a: Array, b: Array, out: Array | None = None, *, alpha: complex = 1.0, beta: complex = 0.0
) -> Any:
    """Returns the elementwise `alpha * (a * b) + beta * out`, in `out` if given."""
    return _native.elementwise(a, b, out, alpha, beta)


class Certificate(NamedTuple):
    """What the check of the data decided."""

    tiles: int  # the tiles that were checked; 0 if the route has no tensor-core scheme
    refused: int  # those of them that were left to ordinary multiply-adds
    moduli: int  # the most moduli that an INT8 scheme used; otherwise 0


def last_certificate(result: Array) -> Certificate:
    """Waits for this thread's last result, and tells whether a tensor-core scheme computed it."""
    return Certificate(*_native.last_certificate(result))


def set_option(name: str, value: str | int | None) -> None:
    """Sets backend, math, kernel, log, verify or scratch for the process. None is the default."""
    _native.set_option(name, "" if value is None else str(value))
