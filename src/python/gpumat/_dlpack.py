"""Reads the description of a GPU array from a DLPack capsule."""

import ctypes
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from typing import Any

CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13
_LEGACY_STREAM = 1
_READ_ONLY_OR_COPIED = 0b11
_TYPE_NAMES = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_uint64),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class _VersionedTensor(ctypes.Structure):
    _fields_ = (
        ("version", c_int32 * 2),
        ("manager", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", _Tensor),
    )


_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Borrowed:
    """A DLPack array, ready for the legacy default stream, until this object is dropped.

    The capsule is never marked as used, so its own destructor gives the memory back.
    """

    def __init__(self, array: Any) -> None:
        try:
            self._capsule = array.__dlpack__(stream=_LEGACY_STREAM, max_version=(1, 0))
        except TypeError:  # the standard's way to tell a producer from before version 1
            self._capsule = array.__dlpack__(stream=_LEGACY_STREAM)
        name = _capsule_name(self._capsule)
        pointer = _capsule_pointer(self._capsule, name)
        if name == b"dltensor_versioned":
            versioned = _VersionedTensor.from_address(pointer)
            tensor, flags = versioned.tensor, versioned.flags
        else:
            tensor, flags = _Tensor.from_address(pointer), 0
        self.writable = not flags & _READ_ONLY_OR_COPIED
        self.address: int = tensor.data + tensor.byte_offset
        self.type_name = f"{_TYPE_NAMES.get(tensor.code, 'opaque')}{tensor.bits}"
        if tensor.lanes != 1:
            self.type_name += f"x{tensor.lanes}"
        self.shape: tuple[int, ...] = tuple(tensor.shape[: tensor.ndim])
        self.strides: tuple[int, ...] | None = None
        if tensor.strides:
            self.strides = tuple(s * tensor.bits // 8 for s in tensor.strides[: tensor.ndim])
