"""Matrix products on the GPU or the host, for NumPy, CuPy, PyCUDA and PyTorch arrays."""

from ._library import Certificate, Error, describe, last_route, release_memory, set_option, version
from ._products import dot, gemm, last_certificate, multiply

__version__ = version()
__all__ = [
    "Certificate",
    "Error",
    "describe",
    "dot",
    "gemm",
    "last_certificate",
    "last_route",
    "multiply",
    "release_memory",
    "set_option",
]
