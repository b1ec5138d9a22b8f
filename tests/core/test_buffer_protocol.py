"""A cpu array lends its memory, and pending work never sees the borrower's writes."""

import hashlib
import io

import numpy as np
import pytest
from core_helpers import is_pending

import arrayarm as xp

DTYPES = list(xp.__array_namespace_info__().dtypes(device="cpu"))
KEYS = [..., (slice(None, None, -1), slice(1, None, 2)), 1, (slice(None), 2), (1, 2, ...)]
LARGE = 100_000


@pytest.mark.parametrize("key", KEYS, ids=str)
@pytest.mark.parametrize("dtype", DTYPES)
def test_a_buffer_describes_the_view(dtype, key):
    host = np.arange(12).reshape(3, 4).astype(dtype)
    ours, theirs = memoryview(xp.asarray(host, device="cpu", copy=True)[key]), host[key].data
    for field in ("itemsize", "ndim", "shape", "strides", "nbytes", "readonly", "c_contiguous"):
        assert getattr(ours, field) == getattr(theirs, field), field
    assert np.asarray(ours).dtype.type is host.dtype.type
    assert ours.tobytes() == theirs.tobytes()


def test_an_empty_array_has_an_empty_buffer():
    view = memoryview(xp.zeros((0, 3), device="cpu"))
    assert (view.shape, view.tobytes()) == ((0, 3), b"")


def test_a_broadcast_view_is_read_only():
    x = xp.broadcast_to(xp.zeros(2, device="cpu"), (3, 2))
    assert (memoryview(x).readonly, memoryview(x).strides) == (True, (0, 8))
    with pytest.raises(TypeError, match="read-write"):
        io.BytesIO(bytes(48)).readinto(x)


def test_a_consumer_of_plain_bytes_needs_adjacent_elements():
    x = xp.reshape(xp.arange(6, device="cpu"), (2, 3))
    assert hashlib.sha256(x).digest() == hashlib.sha256(np.arange(6)).digest()
    with pytest.raises(BufferError, match="not adjacent"):
        hashlib.sha256(x.T)


def test_a_0d_result_shares_its_value_both_ways():
    x = xp.sum(xp.ones(3, device="cpu"))
    view = memoryview(x)
    view[()] = 5.0
    x += 1
    assert float(x) == view[()] == 6


def test_a_buffer_outlives_its_array():
    view = memoryview(xp.full(LARGE, 1.0, device="cpu") + 1)
    xp.synchronize(xp.zeros(LARGE, device="cpu"), xp.zeros(LARGE, device="cpu"))
    assert set(view) == {2.0}


EXPORTS = {
    "memoryview": memoryview,
    "of a view": lambda x: memoryview(x[:5]),
    "numpy": np.asarray,
    "numpy's base": lambda x: np.frombuffer(np.asarray(x).base),
    "dlpack": np.from_dlpack,
}


@pytest.mark.parametrize("is_input_pending", [False, True])
@pytest.mark.parametrize("export", EXPORTS)
def test_a_write_from_outside_changes_no_earlier_result(export, is_input_pending):
    x = xp.zeros(LARGE, device="cpu")
    x = x * 2 if is_input_pending else x
    before = x + 1
    outside = EXPORTS[export](x)
    during = x + 2
    outside[0] = 5.0
    assert [float(y[0]) for y in (x, before, during, x + 3)] == [5, 1, 2, 8]


def test_a_borrower_sees_an_update_at_once():
    x = xp.zeros(LARGE, device="cpu") + 1
    view = memoryview(x)
    x += 1
    assert view[-1] == 2


def test_work_waits_again_once_the_buffer_is_released():
    x = xp.zeros(LARGE, device="cpu")
    with memoryview(x):
        assert not is_pending(x + 1)
    with pytest.raises(BufferError):
        hashlib.sha256(x[::2])
    assert is_pending(x + 1)


def test_device_memory_is_refused(opencl):
    with pytest.raises(BufferError, match="to_device"):
        memoryview(xp.ones(3, device=opencl))
