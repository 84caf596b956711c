"""The functions of libgpumat, with each status turned into an exception."""

import ctypes
from collections.abc import Callable
from ctypes import c_char_p, c_double, c_float, c_int, c_int64, c_void_p
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

# A wheel carries the library. A system package leaves it to the dynamic loader.
_SONAME = "libgpumat.so.0"
_BUNDLED = Path(__file__).with_name(_SONAME)
library = ctypes.CDLL(str(_BUNDLED) if _BUNDLED.exists() else _SONAME)

library.gm_describe.restype = c_char_p
library.gm_last_error.restype = c_char_p
library.gm_last_route.restype = c_char_p
library.gm_version.restype = c_char_p
library.gm_get_stream.restype = c_void_p
library.gm_set_stream.argtypes = [c_void_p]

_INVALID_ARGUMENT = 1
_OUT_OF_MEMORY = 3


class Error(RuntimeError):
    """A backend is missing, the GPU failed, or the `verify` option found a wrong entry."""


def check(status: int) -> None:
    if status:
        exception = {_INVALID_ARGUMENT: ValueError, _OUT_OF_MEMORY: MemoryError}.get(status, Error)
        raise exception(_text(library.gm_last_error()))


def _text(raw: bytes) -> str:
    return raw.decode(errors="replace")


class ElementType(NamedTuple):
    letter: str  # in the routines' names
    scalar: Callable[[Any], object]  # makes alpha or beta an argument


def _complex_of(real: type[c_float] | type[c_double]) -> Callable[[complex], object]:
    pair = real * 2
    return lambda value: pair(value.real, value.imag)


ELEMENT_TYPES: dict[np.dtype[Any], ElementType] = {
    np.dtype(np.float32): ElementType("s", c_float),
    np.dtype(np.float64): ElementType("d", c_double),
    np.dtype(np.complex64): ElementType("c", _complex_of(c_float)),
    np.dtype(np.complex128): ElementType("z", _complex_of(c_double)),
}


class Certificate(NamedTuple):
    """What the check of the data decided."""

    tiles: int  # the tiles that were checked; 0 if the route has no tensor-core scheme
    refused: int  # those of them that were left to ordinary multiply-adds
    moduli: int  # the most moduli that an INT8 scheme used; otherwise 0


class _RawCertificate(ctypes.Structure):
    _fields_ = (("tiles", c_int64), ("refused", c_int64), ("moduli", c_int))


def read_certificate() -> Certificate:
    raw = _RawCertificate()
    check(library.gm_last_certificate(ctypes.byref(raw)))
    return Certificate(raw.tiles, raw.refused, raw.moduli)


def last_route() -> str:
    """Where this thread's last product ran: "host" or "gpu", a space, and the kernel."""
    return _text(library.gm_last_route())


def set_option(name: str, value: str | int | None) -> None:
    """Sets backend, math, kernel, log, verify or scratch for the process. None is the default."""
    text = "" if value is None else str(value)
    if "\0" in name + text:
        raise ValueError(f"the option {name!r} = {text!r} holds a NUL character")
    check(library.gm_set_option(name.encode(), text.encode()))


def release_memory() -> None:
    """Gives back the scratch and pinned buffers that are kept between calls."""
    check(library.gm_release_memory())


def describe() -> str:
    """A line each on the GPU, cuBLAS and OpenBLAS: what was found, or why it is missing."""
    return _text(library.gm_describe())


def version() -> str:
    return _text(library.gm_version())
