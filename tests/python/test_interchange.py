"""Arrays of other libraries, through the two protocols, and their streams."""

import itertools
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import gpu_module
from numpy.testing import assert_array_equal

import gpumat

A = np.arange(12.0).reshape(3, 4)
DELAY_CYCLES = 50_000_000  # far longer than queuing a call takes


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


class OnlyCudaInterface:
    def __init__(self, array):
        self.__cuda_array_interface__ = array.__cuda_array_interface__


# The library finds out for itself where memory is, so NumPy's can stand in for a GPU's.
class HostAsCudaInterface:
    def __init__(self, array):
        self.__cuda_array_interface__ = array.__array_interface__


class HostAsDLPack:
    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream, max_version):
        assert stream == 1
        return self.array.__dlpack__(max_version=max_version)


class HostAsOldDLPack(HostAsDLPack):
    def __dlpack__(self, stream):
        return self.array.__dlpack__()


@pytest.mark.parametrize("wrap", [HostAsCudaInterface, HostAsDLPack, HostAsOldDLPack])
def test_the_protocols_are_read(wrap):
    out = np.zeros((3, 3))
    gpumat.dot(wrap(A[:, 1:]), wrap(A.T[1:]), wrap(out))
    assert_array_equal(out, A[:, 1:] @ A.T[1:])
    integers = A.astype(np.int32)
    with pytest.raises(TypeError, match="a has dtype int32"):
        gpumat.dot(wrap(integers), A.T)
    with pytest.raises(TypeError, match="pass an out="):
        gpumat.dot(wrap(A), A.T)


@pytest.mark.parametrize("wrap", [HostAsCudaInterface, HostAsDLPack])
def test_a_read_only_array_is_not_written(wrap):
    out = np.zeros((3, 3))
    out.flags.writeable = False
    with pytest.raises(ValueError, match="cannot be written"):
        gpumat.dot(A, A.T, wrap(out))


def test_dlpack_on_the_host():
    assert_array_equal(gpumat.dot(OnlyDLPack(A), OnlyDLPack(A.T[:, ::-1])), A @ A.T[:, ::-1])


def test_the_result_is_like_the_other_input_when_one_is_numpys(arrays):
    assert_array_equal(arrays.to_numpy(gpumat.dot(A, arrays.dense(A).T)), A @ A.T)
    assert_array_equal(arrays.to_numpy(gpumat.dot(arrays.dense(A), A.T)), A @ A.T)


def test_conjugated_tensors():
    torch = pytest.importorskip("torch")
    plain = torch.complex(*torch.arange(18.0).reshape(2, 3, 3))
    views = [plain, plain.mT, plain.conj(), plain.mH]
    parts = [..., 1, (..., 1), slice(1), (..., slice(1))]
    for ours, its in (gpumat.gemm, torch.matmul), (gpumat.multiply, torch.multiply):
        for a, b, c in itertools.product(views, repeat=3):
            out = c.resolve_conj().clone().conj() if c.is_conj() else c.clone()
            expected = its(a, b) + 1j * out
            assert torch.equal(ours(a, b, out, beta=1j), expected)
        for a, b, i, j in itertools.product(views, views, parts, parts):
            if ours is gpumat.multiply or a[i].shape[-1] == len(b[j]):
                assert torch.equal(ours(a[i], b[j]), its(a[i], b[j]))


def test_tensors_without_dlpacks_c_functions():
    torch = pytest.importorskip("torch")

    class Older(torch.Tensor):
        __dlpack_c_exchange_api__ = None

    a = torch.from_numpy(A).as_subclass(Older)
    assert_array_equal(gpumat.dot(a[:, 1:], a.T[1:]).numpy(), A[:, 1:] @ A.T[1:])


@pytest.mark.parametrize("order", "CF")
def test_a_cupy_without_its_private_constructor(monkeypatch, order):
    class HostAsCuPy:
        __module__ = "cupy"

        def __init__(self, shape, dtype, *, order):
            self.array = np.zeros(shape, dtype, order)
            self.dtype, self.shape, self.strides = np.dtype(dtype), shape, self.array.strides
            self.data = SimpleNamespace(ptr=self.array.ctypes.data)

    cuda = SimpleNamespace(get_current_stream=lambda: SimpleNamespace(ptr=0))
    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(ndarray=HostAsCuPy, cuda=cuda))
    a = HostAsCuPy(A.shape, A.dtype, order=order)
    a.array[...] = A
    product = gpumat.multiply(a, a)
    assert_array_equal(product.array, A * A)
    assert product.strides == a.strides


def test_pycuda():
    gpu_module("pycuda.autoprimaryctx")
    from pycuda.gpuarray import to_gpu

    a, out = to_gpu(A), to_gpu(np.ones((3, 3)))
    assert_array_equal(gpumat.dot(a, a.T).get(), A @ A.T)
    assert_array_equal(gpumat.dot(a[:, 1:], A.T[1:]).get(), A[:, 1:] @ A.T[1:])
    assert_array_equal(gpumat.gemm(a, a.T, out, beta=2).get(), A @ A.T + 2)
    assert_array_equal(gpumat.multiply(a.T, a.T).get(), A.T * A.T)
    assert_array_equal(gpumat.dot(a[0], a[1]).get(), A[0] @ A[1])
    assert_array_equal(gpumat.dot(a[::2, ::2], a[:2]).get(), A[::2, ::2] @ A[:2])


def test_a_call_keeps_no_reference(arrays):
    a, out = arrays.dense(np.ones((4, 4))), arrays.dense(np.ones((4, 4)))
    before = sys.getrefcount(a), sys.getrefcount(out)
    assert sys.getrefcount(result := gpumat.dot(a, a)) == sys.getrefcount(_ := a @ a)
    gpumat.gemm(a, out, out, beta=1)
    with pytest.raises(ValueError, match="out has shape"):
        gpumat.dot(a, result[0], out)
    assert (sys.getrefcount(a), sys.getrefcount(out)) == before


def test_tensors_that_are_not_plain_memory():
    torch = pytest.importorskip("torch")
    imaginary = torch.tensor([1j, 2j])
    assert gpumat.multiply(imaginary.conj().imag, imaginary.imag).tolist() == [-1, -4]
    assert gpumat.dot(imaginary.conj(), imaginary).item() == 5
    weights = torch.ones(2, requires_grad=True)
    with pytest.raises(ValueError, match="requires grad"):
        gpumat.dot(weights, weights)
    with torch.no_grad():
        assert gpumat.dot(weights, weights).item() == 2
    for tensor in torch.eye(2).to_sparse(), torch.eye(2, device="meta"):
        with pytest.raises(TypeError, match="must be dense, on cpu or cuda"):
            gpumat.dot(tensor, tensor)
    with pytest.raises(TypeError, match="dtype bfloat16"):
        gpumat.dot(torch.eye(2, dtype=torch.bfloat16), torch.eye(2))


@pytest.mark.parametrize("order", "CF")
def test_a_new_array_is_like_one_that_its_library_makes(torch, cupy, order):
    class Derived(torch.Tensor):
        pass

    on_host = np.asarray(np.arange(24.0).reshape(2, 3, 4), order=order)
    a = cupy.asarray(on_host, order=order)
    ours, its = gpumat.multiply(a, a), cupy.empty_like(a)
    assert (type(ours), ours.strides, ours.base) == (type(its), its.strides, None)
    assert (ours.flags.c_contiguous, ours.flags.f_contiguous) == (order == "C", order == "F")
    assert_array_equal((ours + 1).get(), on_host**2 + 1)

    plain = torch.from_numpy(on_host).cuda()
    for a in plain, plain.as_subclass(Derived):
        ours = gpumat.multiply(a, a)
        assert (type(ours), ours.stride(), ours.device) == (type(a), a.stride(), a.device)
        assert ours.untyped_storage().resizable()
        assert_array_equal((ours + 1).cpu().numpy(), on_host**2 + 1)


def filled_late(torch, value):
    """A matrix that gets its value only after a delay on the current stream."""
    matrix = torch.zeros(256, 256, device="cuda")
    torch.cuda.synchronize()
    torch.cuda._sleep(DELAY_CYCLES)
    return matrix.fill_(value)


@pytest.fixture
def warm(torch, cupy):
    """A first use of a kernel waits for the GPU, which would hide a missing wait."""
    ones = filled_late(torch, 1)
    assert (gpumat.dot(ones, ones) == 256).all()
    assert (cupy.asarray(ones) == 1).all()


@pytest.mark.usefixtures("warm")
@pytest.mark.parametrize("wrap", [lambda x: x, OnlyDLPack])
def test_pytorchs_stream(torch, wrap):
    with torch.cuda.stream(torch.cuda.Stream()):
        out = filled_late(torch, 0)
        a = filled_late(torch, 2)
        gpumat.dot(wrap(a), wrap(a), wrap(out))
        assert (out == 1024).all()


@pytest.mark.usefixtures("warm")
@pytest.mark.parametrize("wrap", [lambda x: x, OnlyDLPack, OnlyCudaInterface])
def test_cupys_stream(torch, cupy, wrap):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        out = cupy.zeros((256, 256), np.float32)
        with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
            tensor = filled_late(torch, 2)
        a = cupy.asarray(tensor)
        gpumat.dot(wrap(a), wrap(a), wrap(out))
        assert (out == 1024).all()


@pytest.mark.usefixtures("warm")
def test_arrays_on_two_streams(torch, cupy):
    with cupy.cuda.Stream(non_blocking=True), torch.cuda.stream(torch.cuda.Stream()):
        ones = cupy.ones((256, 256), np.float32)
        assert (gpumat.dot(ones, filled_late(torch, 2)) == 512).all()
        assert (gpumat.dot(filled_late(torch, 3), ones) == 768).all()


def test_capture_in_a_graph(torch):
    """A capture fails if the call waits, or uses any other stream."""
    a = torch.ones(64, 64, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        product = gpumat.dot(a, a)
    a.fill_(2)
    graph.replay()
    assert (product == 256).all()


def test_the_certificate_of_a_product_on_another_stream(torch):
    if torch.cuda.get_device_capability() != (9, 0):
        pytest.skip("the tensor-core schemes need Hopper")
    with torch.cuda.stream(torch.cuda.Stream()):
        a = torch.randn(4096, 4096, device="cuda")
        torch.cuda._sleep(DELAY_CYCLES)
        product = gpumat.dot(a, a)
        assert gpumat.last_route() == "gpu fp16-split"
        tiles, refused, _ = gpumat.last_certificate(product)
        assert (tiles > 0, refused) == (True, 0)
        exact, magnitude = a.double() @ a.double(), a.abs() @ a.abs()
        assert ((product - exact).abs() <= 12 * 2**-24 * magnitude).all()
