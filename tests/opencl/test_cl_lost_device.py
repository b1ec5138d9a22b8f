"""A device that is reset or dies gives an error, then and for ever, and never a wrong result."""

import ctypes
from contextlib import ExitStack

import numpy as np
import pytest
from mock_board import LAUNCH, Board, size_at
from numpy.testing import assert_array_equal

import arrayarm as xp

DEVICE_NOT_AVAILABLE, OUT_OF_RESOURCES, OUT_OF_HOST_MEMORY, EARLIER_ERROR = -2, -5, -6, -14
INVALID_CONTEXT, INVALID_QUEUE, NVIDIA_FAULT = -34, -36, -9999
HOST = np.arange(1000, dtype=np.float32)


@pytest.fixture
def fresh(opencl):
    with ExitStack() as boards:
        yield lambda *args, **changes: boards.enter_context(Board(opencl, *args, **changes))


def lost(cause):
    return pytest.raises(RuntimeError, match=f"is lost.*{cause}.*Start.*again.*ARRAYARM_JOB_MS=")


def assert_stays_lost(board, x, cause):
    """Though the driver works again, nothing reaches it; and the cpu is unharmed."""
    board.faults.clear()
    calls = board.calls.copy()
    for action in (
        lambda: x + x,
        lambda: float(x[0]),
        lambda: x.to_device("cpu"),
        lambda: xp.sort(x),
        lambda: xp.synchronize(x),
        lambda: board.put(HOST),
    ):
        with lost(cause):
            action()
    board.rt.commands.close()
    assert board.calls == calls
    assert int(xp.sum(xp.arange(4, device="cpu"))) == 6


def keep_busy(board, x):
    """Call every routine that the queue uses."""
    board.rt.commands.launches_in_flight = 2
    x = x + 1
    for _ in range(6):
        x += 1
    x[board.put(np.zeros((1, 1), np.int64))]
    xp.synchronize(x)


@pytest.mark.parametrize("family", ["mali", "other"])
@pytest.mark.parametrize(
    ("routine", "status", "name"),
    [
        (LAUNCH, INVALID_QUEUE, "INVALID_COMMAND_QUEUE"),
        (LAUNCH, DEVICE_NOT_AVAILABLE, "DEVICE_NOT_AVAILABLE"),
        ("clFlush", OUT_OF_HOST_MEMORY, "OUT_OF_HOST_MEMORY"),
        ("clFinish", OUT_OF_RESOURCES, "OUT_OF_RESOURCES"),
        ("clFinish", NVIDIA_FAULT, "status -9999"),
        ("clWaitForEvents", EARLIER_ERROR, "EXEC_STATUS_ERROR"),
        ("clEnqueueReadBuffer", OUT_OF_RESOURCES, "OUT_OF_RESOURCES"),
        ("clEnqueueWriteBuffer", EARLIER_ERROR, "EXEC_STATUS_ERROR"),
        ("clEnqueueFillBuffer", INVALID_CONTEXT, "INVALID_CONTEXT"),
    ],
)
def test_a_fatal_status(fresh, family, routine, status, name):
    board = fresh(family=family, unified=False)
    x = board.put(HOST)
    board.fail(routine, status)
    with lost(f"{routine} returned {name}"):
        keep_busy(board, x)
    assert_stays_lost(board, x, name)


@pytest.mark.parametrize("is_profiled", [False, True])
def test_a_command_that_ends_with_a_negative_status(fresh, is_profiled):
    def report_failure(_real, _event, _query, _size, state, _written):
        ctypes.c_int32.from_address(state).value = OUT_OF_RESOURCES
        return 0

    board = fresh(family="other")
    x = board.put(HOST)
    board.faults["clGetEventInfo"] = report_failure
    with lost("a queued command returned OUT_OF_RESOURCES"):
        board.rt.measure(lambda: x + 1) if is_profiled else keep_busy(board, x)
    assert_stays_lost(board, x, "a queued command")


@pytest.mark.parametrize(
    ("routine", "status"),
    [("clEnqueueMapBuffer", OUT_OF_RESOURCES), ("clCreateBuffer", INVALID_CONTEXT)],
)
def test_a_fatal_status_from_pyopencl(fresh, monkeypatch, routine, status):
    board = fresh(unified=True)
    x, cl = board.put(HOST), board.rt.cl

    def fail(*_):
        raise cl.RuntimeError(cl._cl._ErrorRecord(msg="", code=status, routine=routine))

    if routine == "clCreateBuffer":
        board.rt.commands.allocator = fail
    else:
        monkeypatch.setattr(cl, "enqueue_map_buffer", fail)
    with lost(routine):
        (x + 1).to_device("cpu")
    monkeypatch.undo()
    assert_stays_lost(board, x, routine)


def test_a_launch_without_resources_is_a_loss_only_if_the_queue_is_dead(fresh):
    board = fresh()
    x = board.put(HOST)
    board.fail(LAUNCH, OUT_OF_RESOURCES)
    with pytest.raises(board.rt.cl.Error, match="OUT_OF_RESOURCES"):
        x + 1
    assert_array_equal(board.run(lambda x: x + 1, HOST)[0], HOST + 1)
    board.fail(LAUNCH, OUT_OF_RESOURCES)
    board.fail("clFinish", INVALID_QUEUE)
    with lost("clFinish"):
        x + 1


@pytest.mark.parametrize("unified", [False, True])
@pytest.mark.parametrize(
    "wait",
    [lambda x: x.to_device("cpu"), lambda x: float(x[0]), xp.synchronize],
    ids=["download", "element", "synchronize"],
)
def test_a_launch_that_is_dropped_in_silence(fresh, unified, wait):
    board = fresh(unified=unified)
    x = board.put(HOST)
    board.faults[LAUNCH] = lambda *_: 0
    y = x + 1
    board.faults.clear()
    with lost("1 of its launches never finished"):
        wait(y + 1)
    assert_stays_lost(board, x, "never finished")


def test_a_launch_that_is_killed_before_its_last_group_ends(fresh):
    """No mock can stop a group, so this kernel leaves by a way that is not counted."""
    board = fresh()
    source = """
        #define KILLED_HERE if (is_killed && get_group_id(0) == 3) return
        kernel void work(global int *x, int is_killed) {
            KILLED_HERE;
            x[get_global_id(0)] = 1;
        }"""
    kernel, x = board.rt.kernel("work", source, "Pi"), board.rt.zeros((8,), xp.int32)
    kernel((8,), (2,), x.buffer, 0)
    assert_array_equal(board.rt.download(x), np.ones(8))
    kernel((8,), (2,), x.buffer, 1)
    with lost("never finished"):
        board.rt.download(x)


def test_one_piece_that_is_dropped(fresh):
    board, dropped = fresh(0.5), []

    def drop_the_second(real, *args):
        if args[3] and not dropped:
            dropped.append(size_at(args[3]).value)
            return 0
        return real(*args)

    board.faults[LAUNCH] = drop_the_second
    with lost("1 of its launches"):
        board.run(lambda x: abs(x) * x + 2, np.ones((600, 500), np.float32))
    assert board.pieces[-1].offset > dropped[0]


def test_the_check_costs_one_read_and_no_launch(fresh):
    board = fresh(unified=True)
    y = board.put(HOST) + 1
    for _ in range(3):
        assert_array_equal(np.from_dlpack(y, device="cpu"), HOST + 1)
    assert (board.calls[LAUNCH], board.calls["clEnqueueReadBuffer"]) == (1, 1)
