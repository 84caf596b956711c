"""`arrays` runs a test on each array library that is installed and has its device."""

import os

import numpy as np
import pytest

import gpumat


def gpu_module(name):
    if os.environ.get("GPUMAT_REQUIRE_GPU") == "1":
        return __import__(name)
    if gpumat.describe().startswith("GPU: missing"):
        pytest.skip("no GPU")
    return pytest.importorskip(name)


@pytest.fixture
def cupy():
    return gpu_module("cupy")


@pytest.fixture
def torch():
    return gpu_module("torch")


class NumPyArrays:
    def like(self, view):
        """An array of this library with the values and strides of a view of a dense array."""
        if view.base is None or view.size == 0:
            return self.dense(view.copy())
        offset = (view.ctypes.data - view.base.ctypes.data) // view.itemsize
        return self.strided(self.dense(view.base.ravel().copy()), offset, view)

    def dense(self, array):
        return array

    def strided(self, flat, offset, view):
        return np.lib.stride_tricks.as_strided(flat[offset:], view.shape, view.strides)

    def to_numpy(self, array):
        assert isinstance(array, np.ndarray | np.generic)
        return array


class CuPyArrays(NumPyArrays):
    def __init__(self, cupy):
        self.cupy = cupy

    def dense(self, array):
        return self.cupy.asarray(array)

    def strided(self, flat, offset, view):
        return self.cupy.ndarray(view.shape, view.dtype, flat[offset:].data, view.strides)

    def to_numpy(self, array):
        return array.get()


class Tensors(NumPyArrays):
    def __init__(self, torch, device):
        self.torch, self.device = torch, device

    def dense(self, array):
        return self.torch.from_numpy(array).to(self.device)

    def strided(self, flat, offset, view):
        if any(stride < 0 for stride in view.strides):  # PyTorch has none
            return self.dense(view.copy().reshape(-1)).reshape(view.shape)
        return flat.as_strided(view.shape, [s // view.itemsize for s in view.strides], offset)

    def to_numpy(self, array):
        assert array.device.type == self.device
        return array.cpu().numpy()


@pytest.fixture(params=["numpy", "cupy", "torch-cpu", "torch-cuda"])
def arrays(request):
    match request.param:
        case "cupy":
            return CuPyArrays(gpu_module("cupy"))
        case "torch-cpu":
            return Tensors(pytest.importorskip("torch"), "cpu")
        case "torch-cuda":
            return Tensors(gpu_module("torch"), "cuda")
    return NumPyArrays()
