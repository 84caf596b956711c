"""How do I multiply NumPy arrays? As with `@`, in any order of memory."""

import numpy as np

import gpumat

a = np.arange(11.0, 17.0).reshape(2, 3)
b = np.asfortranarray(np.arange(11.0, 23.0).reshape(3, 4))
c = gpumat.dot(a, b)
print(c)

gpumat.gemm(a, b, out=c, alpha=2, beta=-1)  # c = 2 (a @ b) - c
print(gpumat.multiply(c, c))
print("computed by", gpumat.last_route())
