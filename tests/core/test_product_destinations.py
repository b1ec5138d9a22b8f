"""`out=` of a matrix product is a write like any other."""

import numpy
import pytest
from core_helpers import is_pending

import arrayarm as xp
import arrayarm.numpy as np

SHAPES = [
    ((5, 6), (6, 7)),
    ((2, 1, 20, 20), (3, 20, 20)),
    ((2, 5, 6), (6,)),
    ((6,), (2, 6, 7)),
    ((6,), (6,)),
    ((5, 0), (0, 7)),
    ((0, 6), (6, 7)),
]
DESTINATIONS = {
    "rows": lambda shape: xp.ones(shape, dtype=xp.float32, device="cpu"),
    "columns": lambda shape: xp.ones(shape[::-1], dtype=xp.float32, device="cpu").T,
    "spaced": lambda shape: xp.ones((*shape, 2), dtype=xp.float32, device="cpu")[..., 1],
    "wider": lambda shape: xp.ones(shape, dtype=xp.float64, device="cpu"),
}


def counting(shape, device="cpu"):
    """A host array, and our own copy."""
    host = (numpy.arange(numpy.prod(shape), dtype="float32") % 7).reshape(shape)
    return host, xp.asarray(host, device=device, copy=True)


@pytest.mark.parametrize("kind", DESTINATIONS)
def test_out_of_any_shape_and_layout(kind):
    for left, right in SHAPES:
        (a_host, a), (b_host, b) = counting(left), counting(right)
        out = DESTINATIONS[kind]((a_host @ b_host).shape)
        assert np.matmul(a, b, out=out) is out
        assert numpy.array_equal(out, a_host @ b_host)


@pytest.mark.parametrize("name", ["matmul", "dot"])
def test_out_may_overlap_an_operand(name, device):
    for a, b, out in [(0, 0, 0), (0, 40, 40), (0, 40, 1), (40, 0, 19), (0, 40, 20)]:
        host, x = counting((60, 20), device)
        getattr(np, name)(x[a : a + 20], x[b : b + 20], out=x[out : out + 20])
        host[out : out + 20] = host[a : a + 20] @ host[b : b + 20]
        assert numpy.array_equal(xp.asarray(x, device="cpu"), host)


def test_out_may_borrow_the_memory_of_an_operand():
    host, _ = counting((20, 20))
    expected = host @ host
    a, out = (xp.asarray(host, device="cpu", copy=False) for _ in range(2))
    np.matmul(a, a, out=out)
    assert numpy.array_equal(host, expected)


def test_pending_work_sees_out_as_it_was():
    (a_host, a), (host, out) = counting((70, 2)), counting((70, 70))
    doubled = out * 2
    assert is_pending(doubled)
    np.matmul(a, a.T, out=out)
    assert numpy.array_equal(doubled, host * 2)
    assert numpy.array_equal(out, a_host @ a_host.T)


def test_part_of_a_pending_array_may_be_out():
    (a_host, a), (host, x) = counting((70, 2)), counting((71, 70))
    pending = x + 1
    np.matmul(a, a.T, out=pending[1:])
    assert numpy.array_equal(pending, numpy.vstack([host[0] + 1, a_host @ a_host.T]))


def test_a_wrong_out_is_refused_and_unchanged():
    _, a = counting((4, 4))
    np.matmul(a, a, out=a + 1)
    host, short = counting((3, 4))
    with pytest.raises(ValueError, match="out has shape"):
        np.matmul(a, a, out=short)
    with pytest.raises(ValueError, match="do not share"):
        np.matmul(short, short, out=short)
    assert numpy.array_equal(short, host)
    locked = numpy.ones((4, 4), "float32")
    locked.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        np.matmul(a, a, out=xp.asarray(locked, device="cpu", copy=False))
    assert locked.all()
