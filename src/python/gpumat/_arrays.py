"""What differs between array libraries: how an array is described, and how one is made."""

import functools
import sys
from collections.abc import Callable
from ctypes import c_size_t
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from . import _dlpack
from ._library import ELEMENT_TYPES
from ._plan import Shape


class CudaArray(Protocol):
    @property
    def __cuda_array_interface__(self) -> Any: ...


class DLPackArray(Protocol):
    def __dlpack_device__(self) -> Any: ...


Array = ArrayLike | CudaArray | DLPackArray

# A small call has time for plain tuples only.
# The dtype (its name, if gpumat lacks it), the shape, and the strides in bytes (None if dense).
Layout = tuple[Any, Shape, Shape | None]
# The layout, the address, the stream, whether it is writable, and what keeps the memory alive.
View = tuple[Layout, int, int | None, bool, Any]

# A view's stream is a cudaStream_t, or None for host memory, or this for a GPU array without one.
UNKNOWN_STREAM = -1

_DTYPES = {dtype.name: dtype for dtype in ELEMENT_TYPES}


class Family(NamedTuple):
    view: Callable[[Any], View]
    # From an array of the family, a shape and a dtype, a new dense array in the same place.
    empty: Callable[[Any, Shape, Any], Any]


def family_of(array: object) -> Family:
    cls: type = type(array)
    return _family_of_class(cls)


@functools.cache
def _family_of_class(cls: type) -> Family:
    """It imports nothing: whoever holds an array has imported its library."""
    packages = {base.__module__.partition(".")[0] for base in cls.__mro__}
    if issubclass(cls, np.ndarray):
        if hasattr(cls, "mask"):
            raise TypeError("a masked array's mask would be ignored; pass its .filled(0)")
        return NUMPY
    if "torch" in packages and issubclass(cls, sys.modules["torch"].Tensor):
        return Family(_view_tensor, lambda like, shape, _: like.new_empty(shape))
    if "cupy" in packages and issubclass(cls, sys.modules["cupy"].ndarray):
        return Family(_view_cupy, _empty_of_class)
    if "pycuda" in packages:
        return Family(_view_cuda_array, _empty_of_class)
    return Family(_view_foreign, _empty_foreign)


# PyArray_DATA, the field after the object's header. `array.ctypes.data` takes ten times as long.
_DATA_OFFSET = object.__basicsize__
_word_at = c_size_t.from_address


def _view_ndarray(array: Any) -> View:
    address = _word_at(id(array) + _DATA_OFFSET).value
    return (array.dtype, array.shape, array.strides), address, None, array.flags.writeable, array


NUMPY = Family(_view_ndarray, lambda _, shape, dtype: np.empty(shape, dtype))


@functools.cache
def _tensor_dtype(dtype: object) -> Any:
    name = str(dtype).removeprefix("torch.")
    return _DTYPES.get(name, name)


@functools.lru_cache(maxsize=1024)
def _in_bytes(strides: Shape, itemsize: int) -> Shape:
    return tuple(stride * itemsize for stride in strides)


def _view_tensor(tensor: Any) -> View:
    """PyTorch's __cuda_array_interface__ names no stream, and is slow, so this asks the tensor."""
    torch = sys.modules["torch"]
    if tensor.requires_grad and torch.is_grad_enabled():
        raise ValueError("a tensor requires grad, but gpumat records none; pass its .detach()")
    if tensor.layout is not torch.strided or not (tensor.is_cuda or tensor.is_cpu):
        raise TypeError(
            f"a tensor is {tensor.layout} on {tensor.device}, but it must be dense, on cpu or cuda"
        )
    # These are flags that PyTorch applies on reading, so the memory holds other values.
    stored_plainly = not (tensor.is_conj() or tensor.is_neg())
    if not stored_plainly:
        tensor = tensor.resolve_conj().resolve_neg()
    strides = _in_bytes(tensor.stride(), tensor.element_size())
    layout = _tensor_dtype(tensor.dtype), tuple(tensor.shape), strides
    # torch.cuda.current_stream() takes longer than a small product.
    stream = torch._C._cuda_getCurrentRawStream(tensor.get_device()) if tensor.is_cuda else None
    return layout, tensor.data_ptr(), stream, stored_plainly, tensor


def _empty_of_class(like: Any, shape: Shape, dtype: Any) -> Any:
    return type(like)(shape, dtype)


def _view_cupy(array: Any) -> View:
    """What its __cuda_array_interface__ says, without the cost of building that."""
    stream = sys.modules["cupy"].cuda.get_current_stream().ptr
    return (array.dtype, array.shape, array.strides), array.data.ptr, stream, True, array


def _view_cuda_array(array: Any) -> View:
    interface = array.__cuda_array_interface__
    if interface.get("mask") is not None:
        raise TypeError("a GPU array has a mask, which would be ignored")
    address, read_only = interface["data"]
    strides = interface.get("strides")
    layout = np.dtype(interface["typestr"]), tuple(interface["shape"]), strides and tuple(strides)
    stream = interface.get("stream")
    if stream is None:
        stream = UNKNOWN_STREAM
    elif stream == 1:  # the interface's name for the legacy default stream
        stream = 0
    return layout, int(address or 0), stream, not read_only, array


def _view_foreign(array: Any) -> View:
    # DLPack comes first, because its producers make the data ready for the consumer's stream.
    if hasattr(array, "__dlpack_device__"):
        device, _ = array.__dlpack_device__()
        if device not in (_dlpack.CPU, _dlpack.CUDA, _dlpack.CUDA_HOST, _dlpack.CUDA_MANAGED):
            raise TypeError(f"an array is on DLPack device type {device}, not the host or CUDA")
        if device in (_dlpack.CPU, _dlpack.CUDA_HOST):
            return _view_ndarray(np.from_dlpack(array))
        lent = _dlpack.Borrowed(array)
        layout = _DTYPES.get(lent.type_name, lent.type_name), lent.shape, lent.strides
        return layout, lent.address, UNKNOWN_STREAM, lent.writable, lent
    if hasattr(array, "__cuda_array_interface__"):
        return _view_cuda_array(array)
    # This may be a copy, so it cannot be an output.
    layout, address, stream, _, owner = _view_ndarray(np.asarray(array))
    return layout, address, stream, False, owner


def _empty_foreign(like: Any, shape: Shape, dtype: Any) -> Any:
    if isinstance(like, np.ndarray):
        return np.empty(shape, dtype)
    raise TypeError(
        "this call needs a new GPU array, which gpumat can make only for CuPy, PyCUDA and PyTorch; "
        "pass an out= of your own, and contiguous arrays that need no copy"
    )
