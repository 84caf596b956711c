"""Ordinary NumPy and SciPy code that checks its own answers. It knows nothing of libgpumat."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

SIZE = int(sys.argv[1]) if len(sys.argv) > 1 else 560
random = np.random.default_rng(1)
passed = 0


def matrix(rows, cols, dtype):
    parts = random.standard_normal((2, rows, cols))
    return (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)


def check(what, c, a, b):
    """Compares C x with A (B x), by einsum, which calls no BLAS."""
    global passed
    x = random.standard_normal(c.shape[1])

    def times(m, v):
        return np.einsum("ij,j->i", m, v)

    error = np.abs(times(c, x) - times(a, times(b, x))).max()
    scale = np.sqrt(times(np.abs(a) ** 2, times(np.abs(b) ** 2, x**2))).max()
    assert error <= 100 * np.finfo(c.dtype).eps * scale, (what, c.dtype, c.shape, error / scale)
    passed += 1


def check_numpy(a, b):
    check("a @ b", a @ b, a, b)
    check("Fortran order", np.asfortranarray(a) @ b, a, b)
    check("transposes", np.dot(b.T, a.T), b.T, a.T)
    check("slices", a[1:, 2:] @ b[2:, :-1], a[1:, 2:], b[2:, :-1])
    check("a @ a.T", a @ a.T, a, a.T)
    check("a.T @ a", a.T @ a, a.T, a)


def check_scipy(a, b):
    from scipy.linalg import get_blas_funcs

    gemm, syrk = get_blas_funcs(("gemm", "syrk"), (a,))
    c = gemm(2, a, b)
    check("gemm", gemm(-3, a, b, beta=2, c=c), a, b)
    upper = syrk(1, a)
    check("syrk", upper + np.triu(upper, 1).T, a, a.T)
    if a.dtype.kind == "c":
        lower = get_blas_funcs("herk", (a,))(1, a, trans=2, lower=1)
        check("herk", lower + np.tril(lower, -1).conj().T, a.conj().T, a)


def check_factorisations(a):
    check("qr", a, *np.linalg.qr(a))
    u, s, vt = np.linalg.svd(a)
    check("svd", a, u * s, vt)
    positive = a @ a.T + len(a) * np.eye(len(a))
    lower = np.linalg.cholesky(positive)
    check("cholesky", positive, lower, lower.T)
    check("solve", a, positive, np.linalg.solve(positive, a))


def check_threads_and_fork(a):
    with ThreadPoolExecutor(4) as pool:
        for c in pool.map(lambda _: a @ a, range(4)):
            check("threads", c, a, a)
    child = os.fork()
    check("fork", a @ a, a, a)
    if child == 0:
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0


for dtype in np.float32, np.float64, np.complex64, np.complex128:
    for size in 5, SIZE:
        a, b = matrix(size, size + 3, dtype), matrix(size + 3, size + 7, dtype)
        check_numpy(a, b)
        check_scipy(a, b)
check_factorisations(matrix(SIZE, SIZE, np.float64))
check_threads_and_fork(matrix(SIZE, SIZE, np.float64))
print(passed, "checks passed")
