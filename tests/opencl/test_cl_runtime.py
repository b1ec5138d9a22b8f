"""The runtime beneath the kernels: transfers, the pool, the queue, builds and their cache."""

import ctypes
import dataclasses
import warnings
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest

from arrayarm._cl import runtime
from arrayarm._cl.cache import BinaryCache
from arrayarm._core import events
from arrayarm._core.dtypes import int32, uint8

MIB = 1 << 20
ADD = "kernel void add(global int *x, int amount) { x[get_global_id(0)] += amount; }"


@pytest.fixture
def fresh(opencl):
    """Makes a runtime of its own on the device, with some of its properties changed."""
    shared = opencl._backend.runtime
    return lambda **changes: runtime.Runtime(
        shared.device, dataclasses.replace(shared.info, **changes), shared.name
    )


@pytest.fixture
def log():
    reports = []
    events.logs.append(reports)
    yield reports
    events.logs.pop()


def add_to_zero(rt, amount, source=ADD):
    x = rt.zeros((1,), int32)
    rt.kernel("add", source, "Pi")((1,), (1,), x.buffer, amount)
    return rt.download(x)[0]


@pytest.mark.parametrize("unified", [False, True])
def test_transfers_keep_any_layout(fresh, unified, log):
    rt = fresh(unified=unified)
    host = np.arange(60, dtype=np.int16).reshape(3, 4, 5)
    for array in (host, host.T, host[::-1, 1:, ::2], host[:, :0], np.array(True)):
        np.testing.assert_array_equal(rt.download(rt.upload(array)), array, strict=True)
    x, key = rt.upload(host), (slice(None, None, -2), 1, slice(1, 4))
    np.testing.assert_array_equal(rt.download(x.index(key).permute((1, 0))), host[key].T)
    np.testing.assert_array_equal(rt.download(x.index((2, 3, 4)).broadcast((2,))), [59, 59])
    how = "mapped" if unified else "copied"
    transfers = [(report.name, report.nbytes, report.detail) for report in log[:2]]
    assert transfers == [("to_device", 120, how), ("to_host", 120, how)]


def test_a_profile_has_kernels_in_order_with_their_times(fresh, log):
    rt = fresh()
    assert add_to_zero(rt, 4) == add_to_zero(rt, 4) == 4
    assert [report.kind for report in log] == ["compile"] + ["kernel", "transfer"] * 2
    assert all(report.seconds > 0 and report.device == rt.name for report in log)
    assert rt.measure(lambda: add_to_zero(rt, 1)) == log[-2].seconds


def test_freed_blocks_are_reused(fresh):
    rt = fresh()
    first = rt.empty((1000,), int32).buffer.int_ptr
    assert rt.empty((1000,), int32).buffer.int_ptr == first


def test_the_pool_stays_bounded_as_sizes_change(fresh):
    rt = fresh(global_bytes=1024 * MIB)
    for nbytes in range(0, 4 * MIB, 9973):
        rt.empty((nbytes,), uint8)
        assert rt.pool.managed_bytes < (runtime.IDLE_TO_PEAK + 2) * 4 * MIB


def test_the_cap_on_one_allocation(fresh):
    rt = fresh(max_alloc=MIB)
    largest = rt.empty((rt.max_bytes,), uint8)
    assert 0.9 * MIB < largest.nbytes <= rt.pool.active_bytes <= MIB
    with pytest.raises(MemoryError, match=f"1,048,577 bytes.*allows {rt.max_bytes:,}"):
        rt.empty((MIB + 1,), uint8)


def test_running_out_of_memory(fresh):
    rt = fresh(global_bytes=10 * MIB)
    kept = rt.upload(np.arange(MIB, dtype=np.int32))
    cycle = [rt.empty((4 * MIB,), uint8)]
    cycle.append(cycle)
    del cycle
    second = rt.empty((5 * MIB,), uint8)  # fits once the garbage and the idle blocks have gone
    with pytest.raises(MemoryError, match=r"allocate 3,145,728 bytes.*hold [\d,]+ of 10,485,760"):
        rt.empty((3 * MIB,), uint8)
    del second
    rt.empty((3 * MIB,), uint8)
    assert rt.pool.managed_bytes <= 10 * MIB
    np.testing.assert_array_equal(rt.download(kept), np.arange(MIB))


def refuse_at_first(rt, function, refusals):
    """`function`, but for a driver's report that it has no memory on the first few calls."""
    remaining = iter(range(refusals))

    def refusing(*args):
        if next(remaining, None) is not None:
            code = rt.cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE
            raise rt.cl.MemoryError(rt.cl._cl._ErrorRecord(msg="", code=code, routine="driver"))
        return function(*args)

    return refusing


LAUNCH = ctypes.PYFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * 9)


def refuse_launches(rt, launch, refusals):
    """As `refuse_at_first`, for the driver's own function. The result must be kept alive."""
    statuses = iter([rt.cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE] * refusals)
    refusing = LAUNCH(lambda *args: next(statuses, None) or LAUNCH(launch)(*args))
    rt.commands.launch_function = ctypes.cast(refusing, ctypes.c_void_p).value
    return refusing


@pytest.mark.parametrize("stage", ["allocation", "launch"])
def test_a_refusal_by_the_driver_frees_the_pool_and_retries(fresh, stage):
    rt = fresh()
    allocate, launch = rt.commands.allocator, rt.commands.launch_function

    def refuse(refusals):
        if stage == "launch":
            return refuse_launches(rt, launch, refusals)
        rt.commands.allocator = refuse_at_first(rt, allocate, refusals)

    rt.empty((MIB,), uint8)
    _kept = refuse(1)
    assert add_to_zero(rt, 3) == 3
    assert rt.pool.managed_bytes < MIB
    _kept = refuse(2)
    with pytest.raises(MemoryError, match="not enough memory"):
        add_to_zero(rt, 3)
    assert add_to_zero(rt, 5) == 5


def test_the_host_cannot_run_far_ahead(fresh, monkeypatch):
    monkeypatch.setattr(runtime, "LAUNCHES_IN_FLIGHT", 8)
    rt = fresh()
    x, kernel = rt.zeros((1,), int32), rt.kernel("add", ADD, "Pi")
    events = []
    for _ in range(200):
        kernel((1,), (1,), x.buffer, 1)
        events.append(rt.cl.enqueue_marker(rt.queue))
        if len(events) > 17:
            assert events[-18].command_execution_status == rt.cl.command_execution_status.COMPLETE
    assert rt.download(x)[0] == 200


def test_a_launch_that_the_driver_rejects_raises(fresh):
    rt = fresh()
    in_pairs = f"__attribute__((reqd_work_group_size(2, 1, 1))) {ADD}"
    x, kernel = rt.zeros((1,), int32), rt.kernel("add", in_pairs, "Pi")
    with pytest.raises(rt.cl.Error, match="INVALID_WORK"):
        kernel((1,), (1,), x.buffer, 1)
    assert rt.download(x)[0] == 0


def test_an_allocation_waits_for_the_queue(fresh):
    """A new block is migrated on the queue, which NVIDIA's driver cannot do beside a launch."""
    rt = fresh()
    with ThreadPoolExecutor(1) as other:

        def allocate_beside():
            allocation = other.submit(rt.empty, (MIB,), uint8)
            assert not wait([allocation], timeout=0.1).done
            return allocation

        allocation = rt.commands.locked(allocate_beside)
        assert allocation.result().nbytes == MIB


def test_a_build_failure_carries_the_log(fresh):
    with pytest.raises(runtime.BuildError, match="no_such_name"):
        fresh().kernel("add", ADD.replace("+= amount", "+= no_such_name"), "Pi")


def test_builds_ignore_pyopencl_options_and_warn_of_nothing(fresh, monkeypatch):
    monkeypatch.setenv("PYOPENCL_BUILD_OPTIONS", "-cl-fast-relaxed-math")
    source = f"#warning remark\n#ifdef __FAST_RELAXED_MATH__\n#error fast-math\n#endif\n{ADD}"
    with warnings.catch_warnings(action="error"):
        assert add_to_zero(fresh(), 2, source) == 2


def test_options_make_separate_programs(fresh):
    rt, source = fresh(), ADD.replace("+= amount", "+= AMOUNT")
    x = rt.zeros((1,), int32)
    for amount in (1, 10):
        rt.kernel("add", source, "Pi", f"-DAMOUNT={amount}")((1,), (1,), x.buffer, 0)
    assert rt.download(x)[0] == 11


@pytest.fixture
def origin_of_build(fresh, log, tmp_path, monkeypatch):
    """Runs a kernel as a new process would, and says where its program came from."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def build(driver="1.0"):
        rt = fresh()
        rt.binaries = BinaryCache(rt.info.name, driver)
        assert add_to_zero(rt, 7) == 7
        return [report.detail for report in log if report.kind == "compile"][-1]

    return build


def test_programs_are_cached_by_driver(origin_of_build):
    assert origin_of_build() == "from source"
    assert origin_of_build() == "from disk cache"
    assert origin_of_build(driver="2.0") == "from source"


@pytest.mark.parametrize("kept", [0, 10, -1])
def test_a_damaged_program_is_replaced(origin_of_build, tmp_path, kept):
    origin_of_build()
    (path,) = tmp_path.glob("arrayarm/programs/*/*")
    path.write_bytes(path.read_bytes()[:kept])
    assert origin_of_build() == "from source"
    assert origin_of_build() == "from disk cache"


def test_a_binary_that_the_driver_refuses_is_rebuilt(origin_of_build, monkeypatch):
    monkeypatch.setattr(BinaryCache, "read", lambda *_: b"not a program" * 10)
    assert origin_of_build() == "from source"


def test_an_unwritable_cache_costs_only_time(origin_of_build, tmp_path):
    (tmp_path / "arrayarm").write_text("a file, which stops even root from making the folder")
    assert origin_of_build() == origin_of_build() == "from source"
