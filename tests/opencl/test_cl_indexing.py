"""Integer-array indexing agrees with NumPy, and a bad index changes nothing."""

import numpy as np
import pytest

from arrayarm._cl import indexing
from arrayarm._core import dtypes

# The shape of an array, and of each of its indices.
CASES = [
    ((7,), [(900,)]),
    ((7,), [()]),
    ((7,), [(0,)]),
    ((300, 5), [(40, 3)]),
    ((6, 0), [(4,)]),
    ((6, 7, 3), [(50,), (50,)]),
    ((6, 7, 3), [(5, 1), (1, 4)]),
    ((6, 7, 3), [(5, 1, 4), (), (2, 1)]),
    ((2,) * 9, [(3,)]),
    ((4, 4), [(2, 1) * 4, (1, 2) * 4]),
]


def example(shape, index_shapes, dtype="int32"):
    rng = np.random.default_rng(0)
    size = np.dtype(dtype).itemsize
    host = rng.integers(0, 2 if dtype == "bool" else 256, (*shape, size), np.uint8).view(dtype)
    indices = [rng.integers(-n, n, s) for n, s in zip(shape, index_shapes, strict=False)]
    return host[..., 0], tuple(indices)


def upload_twisted(backend, host):
    """The same values, with the axes in reverse order in memory and every stride negative."""
    host = np.asarray(host)
    backwards = (slice(None, None, -1),) * host.ndim
    x = backend.from_host(np.asarray(host[backwards]).T)
    return x.permute(tuple(reversed(range(host.ndim)))).index(backwards)


def check(backend, host, indices, upload):
    x, on_device = upload(host), [upload(np.asarray(index)) for index in indices]
    wanted = np.asarray(host[indices])
    for in_range in (False, True):
        result = backend.to_host(backend.gather(x, on_device, in_range))
        assert result.shape == wanted.shape
        assert result.tobytes() == wanted.tobytes()

    values = example(wanted.shape, [], host.dtype)[0]
    backend.scatter(x, on_device, upload(values), unique=False)
    wanted = host.copy()
    rows = np.broadcast_arrays(*indices)
    for row in np.ndindex(rows[0].shape):
        wanted[tuple(index[row] for index in rows)] = values[row]
    assert backend.to_host(x).tobytes() == wanted.tobytes()


@pytest.mark.parametrize(("shape", "index_shapes"), CASES, ids=str)
def test_shapes_and_layouts(opencl, shape, index_shapes):
    backend = opencl._backend
    check(backend, *example(shape, index_shapes), backend.from_host)
    check(backend, *example(shape, index_shapes), lambda host: upload_twisted(backend, host))


@pytest.mark.parametrize("dtype", dtypes.STANDARD, ids=str)
def test_every_dtype(opencl, dtype):
    check(opencl._backend, *example((30, 3), [(50,)], dtype), opencl._backend.from_host)


def test_repeats_found_by_sorting(opencl, monkeypatch):
    monkeypatch.setattr(indexing, "TABLE_ENTRIES", 0)
    monkeypatch.setattr(indexing, "TABLE_ENTRIES_A_ROW", 0)
    check(opencl._backend, *example((30, 9, 2), [(70, 1), (8,)]), opencl._backend.from_host)


def test_values_broadcast(opencl):
    backend = opencl._backend
    x = backend.from_host(np.zeros((4, 2), np.int32))
    rows = [backend.from_host(np.array([3, -3]))]
    backend.scatter(x, rows, backend.from_host(np.array([5, 6], np.int32)), unique=True)
    assert backend.to_host(x).tolist() == [[0, 0], [5, 6], [0, 0], [5, 6]]


def test_scatter_reads_before_it_writes(opencl):
    backend = opencl._backend
    host = np.random.default_rng(0).permutation(5000)
    x = backend.from_host(host)
    backend.scatter(x, [x], x.index((slice(None, None, -1),)), unique=False)
    wanted = np.empty_like(host)
    wanted[host] = host[::-1]
    np.testing.assert_array_equal(backend.to_host(x), wanted)


@pytest.mark.parametrize("bad", [5, -6, 2**32, 2**63 - 1, -(2**63)])
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("shape", [(5, 5), (5, 5, 0)], ids=str)
def test_an_index_out_of_range(opencl, bad, axis, shape):
    backend = opencl._backend
    x = backend.from_host(np.ones(shape, np.int32))
    indices = np.zeros((2, 700), np.int64)
    indices[axis, 600] = bad
    on_device = [backend.from_host(index) for index in indices]
    message = f"index {bad} is out of bounds for axis {axis} with size 5"
    with pytest.raises(IndexError, match=message):
        backend.gather(x, on_device, in_range=False)
    with pytest.raises(IndexError, match=message):
        backend.scatter(x, on_device, backend.from_host(np.array(7, np.int32)), unique=False)
    assert (backend.to_host(x) == 1).all()


def test_no_index_fits_an_empty_axis(opencl):
    backend = opencl._backend
    x, index = backend.runtime.empty((0, 3), dtypes.int64), backend.from_host(np.array([0]))
    with pytest.raises(IndexError, match="size 0"):
        backend.gather(x, [index], in_range=False)
    with pytest.raises(IndexError, match="size 0"):
        backend.scatter(x, [index], index, unique=False)


@pytest.mark.parametrize("density", [0, 0.3, 1])
def test_nonzero(opencl, density):
    backend = opencl._backend
    for length in (0, 1, indexing.MASK_RUN, indexing.MASK_RUN + 1, 50_001):
        mask = np.random.default_rng(0).random(length) < density
        (positions,) = backend.nonzero(upload_twisted(backend, mask))
        np.testing.assert_array_equal(backend.to_host(positions), np.flatnonzero(mask), strict=True)


@pytest.mark.oclgrind
def test_every_indexing_kernel(opencl):
    backend = opencl._backend
    check(backend, *example((3, 4, 2), [(9, 1), (3,)]), backend.from_host)
    mask = np.arange(40) % 3 == 0
    (positions,) = backend.nonzero(backend.from_host(mask))
    assert backend.to_host(positions).tolist() == list(range(0, 40, 3))


@pytest.mark.oclgrind
def test_a_bad_index_reads_nothing(opencl):
    backend = opencl._backend
    x, index = backend.from_host(np.eye(3, dtype=np.int32)), backend.from_host(np.array([1, 999]))
    for indices in ([index], [index, index]):
        with pytest.raises(IndexError, match="index 999"):
            backend.gather(x, indices, in_range=False)
