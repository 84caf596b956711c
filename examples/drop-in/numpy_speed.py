"""Times ordinary NumPy code. Run it with and without `gpumat run --`, and compare.

python3 numpy_speed.py [N [REPEATS]]

Products are N x N (default 8192), and factorisations smaller.
"""

import statistics
import sys
import time

import numpy as np

n = int(sys.argv[1]) if len(sys.argv) > 1 else 8192
repeats = int(sys.argv[2]) if len(sys.argv) > 2 else 3
random = np.random.default_rng(1)


def measure(name, function):
    seconds = []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        result = function()
        seconds.append(time.perf_counter() - start)
        del result
    median = statistics.median(seconds[1:])
    print(f"{name:24} {median * 1e3:9.1f} ms (first call {seconds[0] * 1e3:.0f} ms)", flush=True)


for dtype in "float32", "float64":
    a, b = random.standard_normal((2, n, n), dtype)
    measure(f"a @ b    {dtype} {n}", lambda a=a, b=b: a @ b)

m = n // 4
square = a[:m, :m].copy()
positive = square @ square.T + n * np.eye(m)
measure(f"solve    float64 {m}", lambda: np.linalg.solve(square, square[0]))
measure(f"cholesky float64 {m}", lambda: np.linalg.cholesky(positive))
measure(f"qr       float64 {m}", lambda: np.linalg.qr(square))
measure(f"svd      float64 {m // 2}", lambda: np.linalg.svd(square[::2, ::2]))
