"""What differs between array libraries: how an array is described, and how one is made.

native/array.cpp is the caller of all this, and knows the order of each tuple.
"""

import functools
import math
import sys
from collections.abc import Callable
from operator import attrgetter
from types import SimpleNamespace
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike


class CudaArray(Protocol):
    @property
    def __cuda_array_interface__(self) -> Any: ...


class DLPackArray(Protocol):
    def __dlpack_device__(self) -> Any: ...


Array = ArrayLike | CudaArray | DLPackArray
Shape = tuple[int, ...]

# A small call has time for plain tuples only.
# The dtype (its name, if gpumat lacks it), the shape, the strides in bytes (None if dense), and the
# address.
Description = tuple[Any, Shape, Shape | None, int]
# The array to copy from and to; a Description, a NumPy array or a DLPack capsule; the stream; and
# whether it is writable.
View = tuple[Any, Any, int | None, bool]

# A view's stream is a cudaStream_t, or None for host memory, or this for a GPU array without one.
_UNKNOWN_STREAM = -1
_LEGACY_STREAM = 1  # the two protocols' name for the default stream
_DLPACK_CPU, _DLPACK_CUDA, _DLPACK_CUDA_HOST, _DLPACK_CUDA_MANAGED = 1, 2, 3, 13

DTYPES = tuple(map(np.dtype, (np.float32, np.float64, np.complex64, np.complex128)))


class Family(NamedTuple):
    view: Callable[[Any], View | Description] | None  # NumPy's arrays need none
    # From an array of the family, a shape, a dtype and an order, a new array in the same place.
    empty: Callable[[Any, Shape, Any, Any], Any]
    # The rest are shortcuts, without which a small call takes half as long again.
    address: Callable[[Any], int] | None = None  # of a new array, which then needs no view
    exchange: object = None  # PyTorch's DLPack functions in C, for ordinary tensors
    current_stream: Callable[[], Any] | None = None  # CuPy's. Its view is then only a Description.


@functools.cache
def family_of(cls: Any) -> Family:
    """It imports nothing: whoever holds an array has imported its library."""
    packages = {base.__module__.partition(".")[0] for base in cls.__mro__}
    if issubclass(cls, ndarray):
        if hasattr(cls, "mask"):
            raise TypeError("a masked array's mask would be ignored; pass its .filled(0)")
        return Family(None, lambda _, shape, dtype, order: np.empty(shape, dtype, order))
    if "torch" in packages and issubclass(cls, sys.modules["torch"].Tensor):
        return _torch_family(sys.modules["torch"], cls)
    if "cupy" in packages and issubclass(cls, sys.modules["cupy"].ndarray):
        return _cupy_family(sys.modules["cupy"])
    if "pycuda" in packages:
        return Family(
            _view_cuda_array, lambda _, shape, dtype, order: cls(shape, dtype, order=order)
        )
    return Family(_view_foreign, _empty_foreign)


def _torch_family(torch: Any, cls: Any) -> Family:
    exchange = getattr(cls, "__dlpack_c_exchange_api__", None)
    # The allocator of torch.compile's code takes half as long as the public ones. It is private, so
    # it may go, and it makes only plain tensors on the current GPU.
    try:
        quick = torch._C._dynamo.guards._empty_strided_cuda if cls is torch.Tensor else None
        current_gpu = torch._C._cuda_getDevice
    except AttributeError:
        quick = None

    def empty(like: Any, shape: Shape, _: Any, order: str) -> Any:
        if quick and like.is_cuda and like.get_device() == current_gpu():
            return quick(shape, _dense_steps(shape, order), like.dtype)
        return like.new_empty_strided(shape, _dense_steps(shape, order))

    return Family(_view_tensor, empty, cls.data_ptr, exchange)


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
    strides = tuple([stride * tensor.element_size() for stride in tensor.stride()])
    description = _tensor_dtype(tensor.dtype), tensor.shape, strides, tensor.data_ptr()
    # torch.cuda.current_stream() takes longer than a small product.
    stream = torch._C._cuda_getCurrentRawStream(tensor.get_device()) if tensor.is_cuda else None
    return tensor, description, stream, stored_plainly


@functools.cache
def _tensor_dtype(dtype: object) -> Any:
    name = str(dtype).removeprefix("torch.")
    return next((known for known in DTYPES if known.name == name), name)


@functools.lru_cache
def _dense_steps(shape: Shape, order: str) -> Shape:
    axes = range(len(shape))
    return tuple(math.prod(shape[axis + 1 :] if order == "C" else shape[:axis]) for axis in axes)


def _cupy_family(cupy: Any) -> Family:
    """It reads what __cuda_array_interface__ says, without the cost of building that."""
    cls = cupy.ndarray
    new = cls.__base__.__new__
    initialise: Any = getattr(cls, "_init", None)

    def construct(_: Any, shape: Shape, dtype: Any, order: str) -> Any:
        return cls(shape, dtype, order=order)

    # These are the constructor's two steps, without its wrappers for subclasses, which would add an
    # eighth to a small call. The second is private, so it may go.
    def construct_quickly(_: Any, shape: Shape, dtype: Any, order: str) -> Any:
        array = new(cls)
        initialise(array, shape, dtype, None, None, order)
        return array

    return Family(
        attrgetter("dtype", "shape", "strides", "data.ptr"),
        construct_quickly if initialise else construct,
        address=attrgetter("data.ptr"),
        current_stream=cupy.cuda.get_current_stream,
    )


def _view_cuda_array(array: Any) -> View:
    interface = array.__cuda_array_interface__
    if interface.get("mask") is not None:
        raise TypeError("a GPU array has a mask, which would be ignored")
    address, read_only = interface["data"]
    strides = interface.get("strides")
    strides = None if strides is None else tuple(strides)
    shape = tuple(interface["shape"])
    description = np.dtype(interface["typestr"]), shape, strides, int(address or 0)
    stream = interface.get("stream")
    stream = {None: _UNKNOWN_STREAM, _LEGACY_STREAM: 0}.get(stream, stream)
    return array, description, stream, not read_only


def _view_foreign(array: Any) -> View:
    # DLPack comes first, because its producers make the data ready for the consumer's stream.
    if hasattr(array, "__dlpack_device__"):
        return _view_dlpack(array)
    if hasattr(array, "__cuda_array_interface__"):
        return _view_cuda_array(array)
    converted = np.asarray(array)  # this may be a copy, so it cannot be an output
    return converted, converted, None, False


def _view_dlpack(array: Any) -> View:
    device, _ = array.__dlpack_device__()
    if device in (_DLPACK_CPU, _DLPACK_CUDA_HOST):
        converted = np.from_dlpack(array)
        return converted, converted, None, True
    if device not in (_DLPACK_CUDA, _DLPACK_CUDA_MANAGED):
        raise TypeError(f"an array is on DLPack device type {device}, not the host or CUDA")
    try:
        capsule = array.__dlpack__(stream=_LEGACY_STREAM, max_version=(1, 0))
    except TypeError:  # the standard's way to tell a producer from before version 1
        capsule = array.__dlpack__(stream=_LEGACY_STREAM)
    return array, capsule, _UNKNOWN_STREAM, True


def _empty_foreign(like: Any, shape: Shape, dtype: Any, order: Any) -> Any:
    if isinstance(like, ndarray):
        return np.empty(shape, dtype, order)
    raise TypeError(
        "this call needs a new GPU array, which gpumat can make only for CuPy, PyCUDA and PyTorch; "
        "pass an out= of your own, and contiguous arrays that need no copy"
    )


# Bounds NumPy's search for a shared element. Past it, the arrays count as overlapping.
_MOST_OVERLAP_WORK: Any = 10_000  # its stubs admit only -1 and 0


def share_memory(x: Description, y: Description) -> bool:
    return np.may_share_memory(_outline(*x), _outline(*y), max_work=_MOST_OVERLAP_WORK)


def _outline(dtype: Any, shape: Shape, strides: Shape | None, address: int) -> Any:
    """A NumPy array at the same addresses, which may be a GPU's. It must never be read."""
    interface = {"typestr": dtype.str, "shape": shape, "strides": strides, "data": (address, True)}
    return np.asarray(SimpleNamespace(__array_interface__={"version": 3, **interface}))
