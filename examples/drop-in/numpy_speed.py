"""Times ordinary NumPy code. Run it with and without `gpumat run --`, and compare.

python3 numpy_speed.py [N]    products are N x N (default 8192), and factorisations smaller
"""

import statistics
import sys
import time

import numpy as np

n = int(sys.argv[1]) if len(sys.argv) > 1 else 8192
random = np.random.default_rng(1)


def measure(name, function, repeats):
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
    measure(f"a @ b    {dtype} {n}", lambda a=a, b=b: a @ b, 3)

square, small = a[: n // 2, : n // 2].copy(), a[: n // 4, : n // 4].copy()
positive = square @ square.T + n * np.eye(n // 2)
measure(f"solve    float64 {n // 2}", lambda: np.linalg.solve(square, square[0]), 3)
measure(f"cholesky float64 {n // 2}", lambda: np.linalg.cholesky(positive), 3)
measure(f"qr       float64 {n // 4}", lambda: np.linalg.qr(small), 3)
measure(f"svd      float64 {n // 4}", lambda: np.linalg.svd(small), 1)
