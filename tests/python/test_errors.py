"""Bad arguments, options and reports."""

import re
from pathlib import Path

import numpy as np
import pytest

import gpumat

SQUARE = np.ones((2, 2))


@pytest.mark.parametrize(
    ("a", "b", "error", "message"),
    [
        (np.ones((2, 3)), SQUARE, ValueError, "(2, 2), but a's columns do not match b's rows"),
        (SQUARE, np.ones(3), ValueError, "a has shape (2, 2) and b has shape (3,)"),
        (np.ones((3, 2, 2)), np.ones((4, 2, 2)), ValueError, "stacks do not broadcast"),
        (2.0, SQUARE, ValueError, "at least one dimension"),
        (np.ones((3, 2)), SQUARE, ValueError, "out has shape (2, 2), but the result has shape (3,"),
        (SQUARE, SQUARE.astype(int), TypeError, "b has dtype int64, but it must be one of float32"),
        (SQUARE.astype(">f8"), SQUARE, TypeError, "a has dtype >f8"),
        (None, SQUARE, TypeError, "a has dtype object"),
        (np.float32(SQUARE), SQUARE, TypeError, "a has dtype float32 and b has float64"),
        (np.float32(SQUARE), np.float32(SQUARE), TypeError, "and out has float64"),
        (np.ma.masked_array(SQUARE), SQUARE, TypeError, "mask would be ignored"),
    ],
)
def test_bad_arrays_write_nothing(a, b, error, message):
    out = np.full((2, 2), 7.0)
    with pytest.raises(error, match=re.escape(message)):
        gpumat.dot(a, b, out)
    assert (out == 7).all()


@pytest.mark.parametrize("out", [np.broadcast_to(0.0, (2, 2)), [[0.0, 0.0], [0.0, 0.0]]])
def test_out_must_be_writable(out):
    with pytest.raises(ValueError, match="cannot be written in place"):
        gpumat.dot(SQUARE, SQUARE, out)


def test_elementwise_shapes_must_broadcast():
    with pytest.raises(ValueError, match="do not broadcast"):
        gpumat.multiply(SQUARE, np.ones(3))


def test_bad_scalars():
    with pytest.raises(ValueError, match="beta = 1, but there is no out"):
        gpumat.gemm(SQUARE, SQUARE, beta=1)
    with pytest.raises(TypeError, match="must be real number"):
        gpumat.gemm(SQUARE, SQUARE, alpha=1j)


def test_options_and_reports():
    gpumat.set_option(" Kernel ", "LOOP")
    try:
        product = gpumat.dot(SQUARE, SQUARE)
    finally:
        gpumat.set_option("kernel", None)
    assert gpumat.last_route() == "host loop"
    assert gpumat.last_certificate(product) == (0, 0, 0)
    assert gpumat.__version__ == (Path(__file__).parents[2] / "VERSION").read_text().strip()
    gpumat.release_memory()


@pytest.mark.parametrize(("value", "message"), [("tpu", "host"), ("host\0", "null character")])
def test_bad_options(value, message):
    with pytest.raises(ValueError, match=message):
        gpumat.set_option("backend", value)


def test_a_missing_gpu_is_an_error_when_asked_for():
    if not gpumat.describe().startswith("GPU: missing"):
        pytest.skip("there is a GPU")
    gpumat.set_option("backend", "gpu")
    try:
        with pytest.raises(gpumat.Error, match="no GPU"):
            gpumat.dot(SQUARE, SQUARE)
    finally:
        gpumat.set_option("backend", None)
