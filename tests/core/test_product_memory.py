"""A product on the cpu copies neither a narrow operand nor its result."""

import tracemalloc

import numpy
import pytest

import arrayarm as xp
import arrayarm.numpy as np

pytestmark = pytest.mark.native

SIZE = 512


def peak_of(call):
    """Besides arrays, each thread has a bounded scratch, which tracemalloc does not see."""
    tracemalloc.start()
    try:
        result = call()
        xp.synchronize(result)
        return result, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def numbers(shape, dtype, device="cpu"):
    host = numpy.random.default_rng(shape).integers(0, 4, shape).astype(dtype)
    return xp.asarray(host, device=device, copy=True)


PRODUCTS = {
    "by a vector": lambda module, table, x: table @ x[0],
    "of a vector": lambda module, table, x: x[0] @ table,
    "by a matrix": lambda module, table, x: table @ x.T,
    "transposed": lambda module, table, x: x @ table.T,
    "stacked": lambda module, table, x: table.reshape(8, -1, SIZE)[::-1] @ x[0],
    "vecdot": lambda module, table, x: module.vecdot(x[0], table),
    "tensordot": lambda module, table, x: module.tensordot(table, x, axes=(0, 1)),
    "dot": lambda module, table, x: module.dot(table, x[0]),
}


@pytest.mark.parametrize("name", PRODUCTS)
@pytest.mark.parametrize(
    ("narrow", "wide"), [("int8", "float32"), ("bool", "int64"), ("float32", "float64")]
)
def test_a_narrow_table_is_not_copied(name, narrow, wide):
    table, x = numbers((SIZE, SIZE), narrow), numbers((3, SIZE), wide)
    result, peak = peak_of(lambda: PRODUCTS[name](np, table, x))
    assert peak < table.size // 4
    assert numpy.array_equal(result, PRODUCTS[name](numpy, numpy.asarray(table), numpy.asarray(x)))


@pytest.mark.parametrize("name", ["matmul", "dot"])
def test_the_result_goes_straight_to_out(name):
    a, b = numbers((SIZE, 20), "int8"), numbers((20, SIZE), "float32")
    whole = xp.zeros((3, SIZE, SIZE), dtype=xp.float32, device="cpu")
    xp.synchronize(whole)
    out = whole[1]
    result, peak = peak_of(lambda: getattr(np, name)(a, b, out=out))
    assert result is out
    assert peak < out.nbytes // 8
    assert numpy.array_equal(whole[1], numpy.asarray(a) @ numpy.asarray(b))
    assert not whole[::2].any()


def test_tracemalloc_sees_a_copy():
    table = numbers((SIZE, SIZE), "int8")
    assert peak_of(lambda: xp.astype(table, xp.float32))[1] >= 4 * table.size
