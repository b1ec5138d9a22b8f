"""Neither pending work nor the cache of freed blocks holds memory that the program needs."""

import sys
import tracemalloc

import numpy as np
import pytest
from core_helpers import is_pending, output_of

import arrayarm as xp

pytestmark = pytest.mark.native

MIB = 1 << 20
ORPHAN_LIMIT = 32 * MIB
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory accounting")

SOURCES = {
    "created": lambda n: xp.full(MIB // 2, float(n), device="cpu"),
    "borrowed": lambda n: xp.asarray(np.full(MIB // 2, float(n)), device="cpu"),
    "copied": lambda n: xp.asarray(np.full(MIB // 2, float(n)), device="cpu", copy=True),
    "sliced": lambda n: xp.full(MIB // 2, float(n), device="cpu")[: MIB // 8],
}


@pytest.mark.parametrize("source", SOURCES)
def test_kept_results_hold_a_bounded_amount_of_dropped_inputs(source):
    tracemalloc.start()
    try:
        masks = [SOURCES[source](n) * 2 > 39 for n in range(40)]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    # Beyond the limit come the input that passes it, and the next one with its copy.
    assert peak <= ORPHAN_LIMIT + 3 * 4 * MIB + sum(mask.nbytes for mask in masks)
    assert [bool(xp.all(mask)) for mask in masks] == [False] * 20 + [True] * 20


def test_a_device_computes_kept_results_to_free_their_dropped_inputs(opencl):
    from_host = np.ones(MIB, "float32")
    masks = [xp.asarray(from_host * n, device=opencl) > 19 for n in range(40)]
    waiting = sum(map(is_pending, masks))
    assert 0 < waiting <= ORPHAN_LIMIT // from_host.nbytes + 1
    assert [bool(xp.all(mask)) for mask in masks] == [False] * 20 + [True] * 20


@on_linux
def test_under_an_address_space_limit_freed_results_leave_room_for_numpy():
    code = """
        import resource

        x = xp.ones(2 << 20)
        float(xp.sum(x * 2))
        with open("/proc/self/statm") as file:
            used = int(file.read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 12 * x.nbytes,) * 2)
        results = [x + n for n in range(8)]
        xp.synchronize()
        del results
        print(np.empty(8 * x.size).nbytes // x.nbytes)
    """
    assert output_of(code) == "8"


@on_linux
def test_a_steady_loop_takes_no_page_faults():
    code = """
        import resource

        def faults_in(steps):
            before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
            for _ in range(steps):
                y = x * 2 + 1
                xp.synchronize(y, xp.sqrt(y) - x, xp.sum(y))
            return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

        x = xp.ones(90_000)
        # A worker touches its stack and scratch memory whenever it first gets a share.
        print(min(faults_in(50) for _ in range(5)))
    """
    assert output_of(code) == "0"


def test_a_broadcast_is_not_stored_to_free_its_small_operand():
    table = xp.ones((1 << 17, 1), device="cpu") + xp.ones(64, device="cpu")
    differences = table - xp.ones(table.shape, device="cpu")
    with xp.profile() as p:
        least = xp.min(differences, axis=1)
    assert [event.name for event in p.events] == ["min"]
    assert float(least[0]) == 1
