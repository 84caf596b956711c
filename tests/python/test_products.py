"""The products against NumPy's. The data is small integers, so every answer is exact."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gpumat

DTYPES = [np.float32, np.float64, np.complex64, np.complex128]


def random_view(rng, shape, dtype):
    """Of that shape, with its axes in any order, and padded, stepped or reversed."""
    order = rng.permutation(len(shape)) if rng.random() < 0.5 else np.arange(len(shape))
    steps = rng.choice([1, 1, 1, 1, 1, 1, 2, -1], len(shape))
    padding = rng.choice([0, 0, 0, 3], len(shape))
    whole = np.empty([shape[i] * abs(steps[i]) + padding[i] for i in order], dtype)
    whole[...] = rng.integers(-9, 10, whole.shape)
    if whole.dtype.kind == "c":
        whole.imag = rng.integers(-9, 10, whole.shape)
    view = whole.transpose(np.argsort(order))
    view = view[(*(slice(None, None, step) for step in steps), ...)]
    return view[(*(slice(size) for size in shape), ...)]


def random_sizes(rng, count):
    return [int(size) for size in rng.choice([0, *[1, 2, 3, 4, 7] * 5], count)]


def broadcasting_to(rng, shape):
    if rng.random() < 0.6:
        return shape
    return [size if rng.random() < 0.6 else 1 for size in shape[rng.integers(len(shape) + 1) :]]


def product_shapes(rng):
    m, n, k, *stack = random_sizes(rng, rng.choice([3, 3, 4, 5, 6]))
    a = [k] if rng.random() < 0.15 else [*broadcasting_to(rng, stack), m, k]
    b = [k] if rng.random() < 0.15 else [*broadcasting_to(rng, stack), k, n]
    return a, b


def elementwise_shapes(rng):
    shape = random_sizes(rng, rng.integers(5))
    return broadcasting_to(rng, shape), broadcasting_to(rng, shape)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("ours", "numpys", "shapes"),
    [(gpumat.gemm, np.matmul, product_shapes), (gpumat.multiply, np.multiply, elementwise_shapes)],
)
def test_random_shapes_and_strides(arrays, ours, numpys, shapes, dtype):
    alpha, beta = (2 - 1j, 3j) if np.dtype(dtype).kind == "c" else (2, -3)
    for seed in range(300):
        rng = np.random.default_rng(seed)
        a, b = (random_view(rng, shape, dtype) for shape in shapes(rng))
        expected = numpys(a, b)
        result = arrays.to_numpy(ours(arrays.like(a), arrays.like(b)))
        assert_array_equal(result, expected, strict=True, err_msg=f"seed {seed}")

        c = random_view(rng, expected.shape, dtype)
        out = arrays.like(c)
        assert ours(arrays.like(a), arrays.like(b), out, alpha=alpha, beta=beta) is out
        assert_array_equal(arrays.to_numpy(out), alpha * expected + beta * c, f"seed {seed}")


def test_two_vectors_give_a_scalar():
    result = gpumat.dot(np.float32([1, 2]), np.float32([3, 4]))
    assert type(result) is np.float32
    assert result == 11


@pytest.mark.parametrize("dtype", DTYPES)
def test_two_dense_vectors(arrays, dtype):
    a, b = (random_view(np.random.default_rng(seed), (300,), dtype).copy() for seed in (1, 2))
    assert arrays.to_numpy(gpumat.dot(arrays.dense(a), arrays.dense(b))) == a @ b


def test_scalars_of_any_kind():
    one = np.ones(1, np.complex64)
    for alpha in 2, 2.0, 2j, np.float32(2), np.complex64(2j), True:
        assert gpumat.multiply(one, one, alpha=alpha) == alpha
    with pytest.raises(TypeError):
        gpumat.multiply(one, one, alpha="2")


def test_an_elementwise_result_has_its_inputs_order():
    a = np.ones((3, 4), order="F")
    for other in a, a[0], a[:, :1], a[0, 0]:
        assert gpumat.multiply(a, other).flags.f_contiguous
        assert gpumat.multiply(other, a.copy("C")).flags.c_contiguous


def test_the_most_axes():
    a = np.full((1,) * (32 if np.__version__ < "2" else 64), 3.0)
    assert gpumat.dot(a, a).item() == gpumat.multiply(a, a).item() == 9


@pytest.mark.parametrize("side", [2, 20])  # the small ones are copied, and the others looped over
def test_stacks_that_are_no_single_batch(arrays, side):
    rng = np.random.default_rng(side)
    a, b = (rng.integers(-9, 10, (6, 7, 3, side, side)).astype(float) for _ in range(2))
    for x, y in (a[:, :1], b[:1]), (a[:, :6, :2], b[:, 1:, 1:]):
        for ours, numpys in (gpumat.dot, np.matmul), (gpumat.multiply, np.multiply):
            assert_array_equal(arrays.to_numpy(ours(arrays.like(x), arrays.like(y))), numpys(x, y))


def test_python_may_end_while_a_daemon_thread_is_in_a_call():
    program = """if True:
        import threading, numpy, gpumat
        a, running = numpy.ones((40, 40)), threading.Event()
        def work():
            while gpumat.dot(a[::2, ::2], a[:20]) is not None:
                running.set()
        threading.Thread(target=work, daemon=True).start()
        running.wait()"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("beta", [0, -3])
def test_a_matrix_times_its_transpose(dtype, order, beta):
    a = random_view(np.random.default_rng(0), (37, 45), dtype).copy()
    for x in a, a.T:
        whole = np.array(np.arange(2500).reshape(50, 50), dtype, order=order)
        expected = whole.copy()
        expected[: len(x), : len(x)] = 2 * x @ x.T + beta * whole[: len(x), : len(x)]
        gpumat.gemm(x, x.T, whole[: len(x), : len(x)], alpha=2, beta=beta)
        assert_array_equal(whole, expected)


def test_lists():
    assert_array_equal(gpumat.dot([[1.0, 2.0]], [[3.0], [4.0]]), [[11]])


@pytest.mark.parametrize("step", [1, 2])
def test_only_out_is_written_and_it_is_not_read(arrays, step):
    whole = arrays.dense(np.full((4, 8), np.nan))
    gpumat.dot(
        arrays.dense(np.ones((2, 5))), arrays.dense(np.ones((5, 4 // step))), whole[1:3, 2:6:step]
    )
    expected = np.full((4, 8), np.nan)
    expected[1:3, 2:6:step] = 5
    assert_array_equal(arrays.to_numpy(whole), expected)


@pytest.mark.parametrize(
    "pick",
    [
        lambda x: (x, x, x),
        lambda x: (x.T, x, x),
        lambda x: (x[:3, :3], x[3:, 3:], x[1:4, 1:4]),
        lambda x: (x[:3, :3], x[3:, :3], x[:3, 3:]),
    ],
)
@pytest.mark.parametrize(
    ("ours", "numpys"), [(gpumat.gemm, np.matmul), (gpumat.multiply, np.multiply)]
)
def test_out_may_overlap_the_inputs(arrays, ours, numpys, pick):
    expected = np.arange(36.0).reshape(6, 6)
    whole = arrays.dense(expected.copy())
    ours(*pick(whole), beta=1)
    a, b, c = pick(expected)
    c += numpys(a, b)
    assert_array_equal(arrays.to_numpy(whole), expected)


def test_misaligned_arrays():
    shifted = np.zeros(33, np.uint8)[1:].view(np.float64).reshape(2, 2)
    field = np.zeros((2, 2), [("x", np.float64), ("flag", np.float32)])["x"]
    shifted[...] = field[...] = [[1, 2], [3, 4]]
    assert_array_equal(gpumat.dot(shifted, field), [[7, 10], [15, 22]])
    assert_array_equal(gpumat.dot(np.eye(2), 2 * field, shifted), [[2, 4], [6, 8]])


@pytest.mark.parametrize(
    "call",
    [
        lambda x, y, z: gpumat.dot(x, y.T, z),
        lambda x, y, z: gpumat.dot(x.T, y, z.T),
        lambda x, y, z: gpumat.dot(x[5:, 7:], y[7:, :200], z[5:, 9:209]),
        lambda x, y, z: gpumat.dot(x[::2], y, z[1::2]),
        lambda x, y, z: gpumat.dot(x[:, :128], x[:128, :128], x[:, 128:]),
        lambda x, y, z: gpumat.dot(x, y[:, 3], z[:, 5]),
        lambda x, y, z: gpumat.dot(x.reshape(2, 1, 256, 128), y[:128, :8], None),
        lambda x, y, z: gpumat.multiply(x, y.T, x),
        lambda x, y, z: gpumat.multiply(x, y[0], z),
        lambda x, y, z: gpumat.multiply(y[0, :, None], x[:, 1:], z[:, 1:]),
        lambda x, y, z: gpumat.multiply(x[0, :, None], y[0], z),
        lambda x, y, z: gpumat.multiply(x, y[0, 0], z),
        lambda x, y, z: gpumat.multiply(x, y[:, 3], z),
        lambda x, y, z: gpumat.multiply(*(w.reshape(16, 16, 256).T for w in (x, y, z))),
    ],
)
def test_what_blas_can_express_is_not_copied(call):
    x, y, z = (np.ones((256, 256)) for _ in range(3))
    tracemalloc.start()
    call(x, y, z)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < x.nbytes / 8
