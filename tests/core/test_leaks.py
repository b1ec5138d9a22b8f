"""Calls, whether they succeed or fail, leave reference counts and memory as they found them."""

import gc
import sys
import tracemalloc

import numpy as np
import pytest
from core_helpers import deferred_size, is_pending

import arrayarm as xp
from arrayarm._core import fusion

pytestmark = pytest.mark.native

FAMILIES = {
    "indexing": ["v[3]", "m[1, 2]", "m[key]", "m.T", "deep[..., None]", "xp.reshape(m, shape)"],
    "assignment": ["v[3] = number", "v[2] = s", "m[key] = number", "v[1:] = v[:-1]", "v[:] = w"],
    "scalars": ["s + s", "s * number", "float(s)", "int(s)", "bool(s)", "s < whole"],
    "operators": ["v + w", "number * v", "-m.T", "v += w", "deep + deep", "xp.where(k, v, number)"],
    "creation": [
        "xp.zeros(shape, dtype=dtype, device=d)",
        "xp.full(shape, number, device=d)",
        "xp.arange(9, device=d)",
        "xp.astype(k, dtype)",
        "xp.empty_like(deep)",
    ],
    "reductions": ["xp.sum(v)", "xp.max(m, axis=0, keepdims=True)", "xp.argmax(v)", "m @ m"],
}
# These run Python or touch many elements, so they are repeated less often.
SLOW_FAMILIES = {
    "selection": ["v[k]", "v[positions]", "v[k] = number", "v[positions] = s", "xp.sort(v)"],
    "joining": ["xp.concat([v, w])", "xp.stack((v, w))", "xp.nonzero(k)", "v.tolist()"],
    "exchange": ["xp.asarray(host, device=d)", "np.from_dlpack(v, device='cpu')", "v[:] = host[0]"],
    "pending": ["large * number + large", "(large + s)[::2]", "xp.astype(large > 0, dtype)"],
}
COMPUTED = ["float(xp.sum(large * number))", "y = large + 1; y += s; large[0] = 1; del y"]
FAULTS = {
    "v[99]": IndexError,
    "m[key, 0, 0]": IndexError,
    "v[number]": IndexError,
    "v[::0]": ValueError,
    "v[99] = number": IndexError,
    "v[positions + 99]": IndexError,
    "v + m": ValueError,
    "v[:] = m": ValueError,
    "v @ m": ValueError,
    "(large + s) + v": ValueError,
    "xp.reshape(v, (3, 3))": ValueError,
    "xp.sum(v, axis=4)": (ValueError, IndexError),
    "frozen += s": ValueError,
    "v & w": TypeError,
    "positions += number": TypeError,
    "float(v)": TypeError,
    "positions + huge": OverflowError,
    "positions[0] = huge": OverflowError,
    "xp.zeros((2**40, 2**40), device=d)": (MemoryError, ValueError),
}


@pytest.fixture(scope="module", autouse=True)
def quick_collections():
    """Only a full collection empties the free lists, and it need not visit other tests' objects."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture
def names(device):
    dtype = xp.float32
    v = xp.ones(16, dtype=dtype, device=device)
    return {
        **{"v": v, "w": v * 0, "k": v > 0, "m": xp.reshape(v + 0, (4, 4)), "s": xp.sum(v)},
        "deep": xp.ones((2,) * 5, dtype=dtype, device=device),
        "large": xp.ones(deferred_size(device), dtype=dtype, device=device),
        "frozen": xp.broadcast_to(v, (2, 16)),
        "positions": xp.arange(3, device=device),
        "host": np.ones(16, "float32"),
        **{"number": 1.25, "whole": 12345, "huge": 2**70, "shape": (2, 8), "key": slice(1, 3)},
        **{"dtype": dtype, "d": device, "xp": xp, "np": np},
    }


def check_flat(statements, names, calls):
    body = "".join(f"        {statement}\n" for statement in statements)
    scope = {}
    header = f"def repeat(times, {', '.join(names)}):\n    for _ in range(times):\n"
    exec(header + body, {}, scope)
    watched = [*names.values(), xp.int64, xp.bool, None, True, False, xp.Array]
    times = calls // len(statements)

    def counts_after(times):
        scope["repeat"](times, **names)
        xp.synchronize()
        gc.collect()
        return np.array([sys.getallocatedblocks(), *map(sys.getrefcount, watched)])

    counts_after(20)
    before = counts_after(20)
    blocks, *references = counts_after(times) - before
    # A leak adds one per round. The interpreter's own caches move the shared counts a little.
    assert blocks < times // 4
    assert max(map(abs, references[len(names) :])) < times // 4
    assert dict(zip(names, references, strict=False)) == dict.fromkeys(names, 0)
    assert fusion.count_readers(names["large"]) == 0


@pytest.mark.parametrize("family", FAMILIES)
def test_everyday_calls(device, names, family):
    check_flat(FAMILIES[family], names, 1_000_000 if device == xp.Device("cpu") else 3000)


@pytest.mark.parametrize("family", SLOW_FAMILIES)
def test_slower_calls(device, names, family):
    check_flat(SLOW_FAMILIES[family], names, 20_000 if device == xp.Device("cpu") else 1000)


def test_pending_work_that_runs(names):
    assert is_pending(names["large"] + 1)
    check_flat(COMPUTED, names, 400)


@pytest.mark.parametrize("statement", FAULTS)
def test_calls_that_fail(names, statement):
    lines = [f"try: {statement}", "except error: pass", "else: raise AssertionError('no error')"]
    check_flat(lines, names | {"error": FAULTS[statement]}, 1200)


def test_the_memory_of_dropped_arrays_is_freed():
    x = xp.ones(100_000, device="cpu")
    tracemalloc.start()
    try:
        for _ in range(50):
            y = x * 2 + 1
            view = memoryview(y[::2])
        held = tracemalloc.get_traced_memory()[0]
        del y, view
        left = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert x.nbytes <= held < 2 * x.nbytes
    assert left < x.nbytes // 4
