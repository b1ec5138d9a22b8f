"""DLPack, pickles, copies and printing."""

import copy
import ctypes
import gc
import pickle
from pathlib import Path

import numpy as np
import pytest

import arrayarm as xp
from arrayarm import _pickle
from arrayarm._api import capsules
from arrayarm._core.view import view_over

STORED = Path(__file__).with_name("data") / "arrays_version_1.pickle"
DTYPES = list(xp.__array_namespace_info__().dtypes(device="cpu"))


def test_numpy_and_dlpack_share_memory_both_ways():
    host = np.zeros((2, 3))
    for x in (xp.asarray(host), xp.from_dlpack(host), xp.asarray(host.T, copy=False)):
        assert np.shares_memory(np.asarray(x), host)
        assert np.shares_memory(np.from_dlpack(x), host)
    assert not np.shares_memory(np.asarray(xp.from_dlpack(host, copy=True)), host)
    assert not np.shares_memory(np.from_dlpack(xp.asarray(host), copy=True), host)


def test_read_only_memory_stays_read_only():
    x = xp.asarray(np.frombuffer(bytes(8)))
    assert not np.asarray(x).flags.writeable
    with pytest.raises(ValueError, match="read-only"):
        x[0] = 1


def test_a_host_export_of_device_memory_is_a_copy(opencl):
    x = xp.arange(4, device=opencl)[::-1]
    assert np.from_dlpack(x, device="cpu").tolist() == [3, 2, 1, 0]
    with pytest.raises(BufferError, match="copy"):
        x.__dlpack__(dl_device=(1, 0), copy=False)
    assert xp.from_dlpack(np.arange(2), device=opencl).device == opencl


def test_a_device_capsule_describes_the_buffer_and_keeps_it_alive(opencl):
    x = xp.arange(9, device=opencl)[2::3]
    capsule = x.__dlpack__(max_version=(1, 0))
    tensor = capsules.tensor_in(capsule)
    assert (tensor.device_type, tensor.device_id) == x.__dlpack_device__()
    assert (tensor.data, tensor.byte_offset) == (view_over(x).buffer.int_ptr, 16)
    assert ctypes.c_int64.from_address(tensor.strides).value == 3
    pool = opencl._backend.runtime.pool
    gc.collect()
    before = pool.active_bytes
    del x
    assert pool.active_bytes == before
    del capsule
    assert pool.active_bytes < before


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("protocol", [2, 5])
def test_pickles_round_trip(device, protocol, dtype):
    whole = xp.asarray(np.arange(6).reshape(2, 3), dtype=dtype, device=device)
    for x in (whole, whole.T[::-1], whole[0, 1], whole[:0]):
        loaded = pickle.loads(pickle.dumps(x, protocol))
        assert (loaded.shape, loaded.dtype, loaded.device) == (x.shape, x.dtype, device)
        assert loaded.tolist() == x.tolist()
        loaded[...] = 0


def test_protocol_5_sends_the_data_out_of_band():
    buffers = []
    header = pickle.dumps(xp.arange(1000), 5, buffer_callback=buffers.append)
    assert len(header) < 200
    assert pickle.loads(header, buffers=buffers).tolist() == list(range(1000))


def test_the_stored_pickle_opens_whole():
    with pytest.warns(UserWarning, match="opencl:7 is missing here"):
        stored = pickle.loads(STORED.read_bytes())
    assert stored.pop("device") == xp.Device("cpu")
    assert list(stored) == [*DTYPES, "elsewhere"]
    for name, x in stored.items():
        dtype = "float32" if name == "elsewhere" else name
        assert (x.dtype, x.device) == (dtype, "cpu")
        assert x.tolist() == np.arange(6).reshape(2, 3).astype(dtype).tolist()


def test_a_newer_format_says_to_upgrade():
    with pytest.raises(ValueError, match="upgrade"):
        _pickle.load_array(_pickle.VERSION + 1)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_has_its_own_memory(device, duplicate):
    x = xp.arange(3, device=device)
    y = duplicate(x)
    y[0] = 9
    assert (x.tolist(), y.tolist(), y.device) == ([0, 1, 2], [9, 1, 2], device)


def test_printing(device):
    x = xp.asarray([1.5, 2], dtype=xp.float32, device=device)
    assert repr(x) == f"Array([1.5, 2. ], dtype=float32, device='{device}')"
    assert (str(x), f"{x[0]:.2f}", f"{x[1]}") == ("[1.5 2. ]", "1.50", "2.0")


def test_printing_a_large_array_fetches_only_what_it_shows(device):
    host = np.arange(200 * 5 * 300).reshape(200, 5, 300)
    x = xp.asarray(host, device=device)
    with xp.profile() as recording:
        assert str(x) == str(host)
    assert sum(event.nbytes for event in recording.events if event.kind == "transfer") < 4000
