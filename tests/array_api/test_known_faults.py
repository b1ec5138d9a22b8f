"""Faults that array libraries have shipped. Each docstring names the fault that its test bars.

Expected values are known by construction, or come from Python's integers and math.fsum.
"""

import math
import os
import signal
import sys
import threading
import time

import numpy as np
import pytest

import arrayarm as xp

START_AFFINITY = os.sched_getaffinity(0)
INF, NAN = math.inf, math.nan
FLOATS = ("float32", "float64")
INTS = tuple(f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64))
# Scalar loop, vector body plus tail, several work-groups, several threads.
LENGTHS = (3, 17, 67, 1031, 300_007)


def have(device, names):
    """The dtype names among `names` that the device supports."""
    known = xp.__array_namespace_info__().dtypes(device=device)
    return [name for name in names if name in known]


def put(device, host, dtype=None):
    return xp.asarray(np.array(host, dtype=dtype), device=device)


def get(x):
    return np.from_dlpack(x, device="cpu")


def same(x, want, note):
    got, want = get(x), np.asarray(want)
    assert got.shape == want.shape, f"{note}: shape {got.shape}, want {want.shape}"
    bad = ~((got == want) | ((got != got) & (want != want)))
    assert not bad.any(), f"{note}: {bad.sum()} wrong, first {got[bad][0]}, want {want[bad][0]}"


def near(x, want, rel, note):
    got = float(x)
    assert math.isclose(got, want, rel_tol=rel), f"{note}: got {got!r}, want {want!r}"


def small(seed, *shape):
    """Small integers, so that products are exact in every float type and order."""
    return np.random.default_rng(seed).integers(-4, 5, shape)


def product(a, b):
    """Stacked matrix product in int64 or Python integers, without matmul."""
    return (a[..., :, :, None] * b[..., None, :, :]).sum(axis=-2)


def dirty(device, shape, name):
    """Leave NaNs in freed blocks that the next result is likely to reuse."""
    blocks = [xp.full(shape, NAN, dtype=getattr(xp, name), device=device) for _ in range(4)]
    get(blocks[-1])


# argmin and argmax


def test_arg_first_nan(device):
    """A NaN is stepped over, or a later NaN wins over the first."""
    for name in have(device, FLOATS):
        for n in LENGTHS:
            for at in (0, n // 2, n - 1):
                h = np.arange(n, dtype=name)
                h[0], h[1] = INF, -INF
                h[[at, n - 1]] = NAN
                x, cols = put(device, h), put(device, np.stack([h, h], axis=1))
                for f in (xp.argmax, xp.argmin):
                    same(f(x), at, f"{name} n={n}")
                    same(f(cols, axis=0), [at, at], f"{name} n={n} axis=0")


def test_arg_all_identity(device):
    """Every element equals the starting value, so a sentinel index escapes."""
    for name in have(device, FLOATS + INTS):
        ends = (-INF, INF) if name in FLOATS else (np.iinfo(name).min, np.iinfo(name).max)
        for n in LENGTHS:
            for f, value in zip((xp.argmax, xp.argmin), ends, strict=True):
                x = put(device, np.full((n, 2), value, dtype=name))
                same(f(x), 0, f"{name} n={n}")
                same(f(x, axis=0), [0, 0], f"{name} n={n} axis=0")


def test_arg_first_tie(device):
    """Ties are settled by lane or thread order rather than by position."""
    for name in have(device, ("float32", "float64", "int8", "int64")):
        for n in LENGTHS:
            for at in {1, min(15, n - 2), n // 2}:
                for f, value in ((xp.argmax, 9), (xp.argmin, -9)):
                    h = np.zeros(n, dtype=name)
                    h[at:] = value
                    same(f(put(device, h)), at, f"{name} n={n}")


def test_arg_signed_zero_tie(device):
    """The two zeros are ordered by sign although they compare equal."""
    for name in have(device, FLOATS):
        for n in LENGTHS:
            for f, rest, zero in ((xp.argmax, -1.0, -0.0), (xp.argmin, 1.0, 0.0)):
                h = np.full(n, rest, dtype=name)
                h[1], h[-1] = zero, -zero
                same(f(put(device, h)), 1, f"{name} n={n}")


def test_arg_integer_extremes(device):
    """Negation, a signed compare or a float cast reorders extreme integers."""
    for name in have(device, INTS):
        lo, hi = np.iinfo(name).min, np.iinfo(name).max
        for n in (5, 67, 1031):
            h = np.full(n, 1, dtype=name)
            h[0], h[1], h[n // 2], h[-1] = hi - 1, lo + 1, lo, hi
            x = put(device, h)
            same(xp.argmin(x), n // 2, f"argmin {name} n={n}")
            same(xp.argmax(x), n - 1, f"argmax {name} n={n}")


# vector_norm


def _scaled_norms(device, exponents):
    for name in have(device, exponents):
        s = 2.0 ** exponents[name]
        x = put(device, [[3 * s, 3], [-4 * s, 4]], name)
        near(xp.linalg.vector_norm(x[:, 0]), 5 * s, 1e-6, name)
        columns = xp.linalg.vector_norm(x, axis=0)
        near(columns[0], 5 * s, 1e-6, f"{name} axis=0")
        near(columns[1], 5.0, 1e-6, f"{name} ordinary neighbour")


def test_norm_overflow(device):
    """The squares overflow although the norm is representable."""
    _scaled_norms(device, {"float32": 100, "float64": 700})


def test_norm_underflow(device):
    """The squares vanish although the norm is a normal number."""
    _scaled_norms(device, {"float32": -100, "float64": -700})


def test_norm_infinite(device):
    """Rescaling by an infinite maximum turns the result into NaN."""
    for name in have(device, FLOATS):
        for n in LENGTHS:
            for where in ([0], [0, n - 1]):
                h = np.zeros(n, dtype=name)
                h[where] = -INF
                for order in (1, 2, 3, INF):
                    got = xp.linalg.vector_norm(put(device, h), ord=order)
                    same(got, INF, f"{name} n={n} ord={order}")


def _long_norm(device, shape, axis):
    value = float(np.float32(0.1))
    x = xp.full(shape, value, dtype=xp.float32, device=device)
    for order, want in ((2, value * math.sqrt(shape[0])), (1, value * shape[0])):
        for got in get(xp.linalg.vector_norm(x, axis=axis, ord=order)).reshape(-1):
            near(got, want, 1e-5, f"ord={order}")


def test_norm_long_float32(device):
    """A running single-precision sum drifts on a long vector."""
    _long_norm(device, (2**24 + 5,), None)


def test_norm_long_float32_columns(device):
    """A running single-precision sum drifts along a long strided axis."""
    _long_norm(device, (2**22 + 5, 2), 0)


def test_norm_odd_strides(device):
    """A negative or zero stride takes an early exit."""
    h = small(1, 1031)
    x = put(device, h, "float32")
    for step in (-1, -3):
        want = math.sqrt(math.fsum(int(v) ** 2 for v in h[::step]))
        near(xp.linalg.vector_norm(x[::step]), want, 1e-6, f"step {step}")
    repeated = xp.broadcast_to(put(device, [3], "float32"), (400,))
    near(xp.linalg.vector_norm(repeated), 60.0, 1e-6, "stride 0")


# matmul


def test_matmul_empty(device):
    """An empty inner dimension leaves the result uninitialised."""
    shapes = [
        ((9, 0), (0, 7), (9, 7)),
        ((3, 2, 0), (0, 5), (3, 2, 5)),
        ((0,), (0,), ()),
        ((0, 4), (4, 3), (0, 3)),
        ((0, 2, 4), (1, 4, 3), (0, 2, 3)),
    ]
    for name in have(device, (*FLOATS, "int64")):
        for left, right, out in shapes:
            a, b = (put(device, np.ones(s), name) for s in (left, right))
            dirty(device, out, "float32" if name == "float32" else have(device, FLOATS)[-1])
            same(a @ b, np.zeros(out), f"{name} {left}@{right}")


def test_matmul_strided_views(device):
    """Reversed, stepped, offset or transposed operands are read as dense."""
    views = {
        "dense": lambda m: m[:35, :35],
        "reversed": lambda m: m[::-2, ::-2],
        "offset": lambda m: m[1:36, 3:38],
        "transposed": lambda m: m[::2, 35:].T,
    }
    ha, hb = small(2, 70, 70), small(3, 70, 70)
    for name in have(device, FLOATS):
        a, b = put(device, ha, name), put(device, hb, name)
        for p, f in views.items():
            for q, g in views.items():
                same(f(a) @ g(b), product(f(ha), g(hb)), f"{name} {p}@{q}")
        same(a[0, :] @ b[::-1, 1], (ha[0] * hb[::-1, 1]).sum(), f"{name} vectors")


def test_matmul_broadcast_batch(device):
    """A broadcast batch is folded into one product with the wrong layout."""
    for left, right in (((1,), (6,)), ((6,), ()), ((2, 1), (1, 3)), ((3,), (2, 1))):
        ha, hb = small(4, *left, 9, 17), small(5, *right, 17, 11)
        a, b = put(device, ha, "float32"), put(device, hb, "float32")
        want = product(ha, hb)
        same(a @ b, want, f"{left}@{right}")
        same(xp.broadcast_to(a, (*want.shape[:-2], 9, 17)) @ b, want, f"stride 0 {left}@{right}")


def test_matmul_integer_exact(device):
    """Integer products pass through floating point and lose their low bits."""
    for name in have(device, ("int32", "uint32", "int64", "uint64")):
        big = math.isqrt(int(np.iinfo(name).max) // 19) - 5  # no sum can overflow
        ha, hb = small(8, 2, 5, 19).astype(object) + big, small(9, 19, 7).astype(object) + big
        a, b = put(device, ha, name), put(device, hb, name)
        want = product(ha, hb).tolist()
        assert get(a @ b).tolist() == want, f"{name} stacked"
        assert get(a[0, ...] @ b).tolist() == want[0], f"{name} single"


def test_matmul_inplace_alias(device):
    """The product is written over an operand that is still being read."""
    h = small(10, 2, 131, 131)
    x = put(device, h, "float32")
    x @= x
    same(x, product(h, h), "x @= x")


# full


def test_full_nonfinite(device):
    """A NaN or infinite fill value is mangled on its way to the kernel."""
    for name in have(device, FLOATS):
        for value in (NAN, INF, -INF):
            for n in LENGTHS:
                x = xp.full(n, value, dtype=getattr(xp, name), device=device)
                same(x, np.full(n, value), f"{name} n={n}")


def test_full_integer_limits(device):
    """An in-range integer passes through a signed or floating type."""
    for name in have(device, INTS):
        lo, hi = int(np.iinfo(name).min), int(np.iinfo(name).max)
        for value in (lo, lo + 1, hi // 2 + 2, hi - 1, hi):
            h = get(xp.full(67, value, dtype=getattr(xp, name), device=device))
            assert h.dtype == name and h.tolist() == [value] * 67, f"{name} {value}: {h[0]}"


def test_full_out_of_range(device):
    """An integer that does not fit wraps silently instead of raising."""
    for name in have(device, INTS):
        for value in (int(np.iinfo(name).min) - 1, int(np.iinfo(name).max) + 1):
            with pytest.raises(OverflowError, match=name):
                xp.full(3, value, dtype=getattr(xp, name), device=device)


# Foreign memory and overlap


def _check_vector(x, values):
    squares = math.fsum(v * v for v in values)
    same(xp.argmax(x), values.index(max(values)), "argmax")
    same(x @ x, squares, "matmul")
    near(xp.linalg.vector_norm(x), math.sqrt(squares), 1e-6, "norm")


def test_input_byte_swapped(device):
    """Foreign byte order is read as native instead of converted."""
    values = [1.0, 256.0, -3.0, 2.5] * 17
    h = np.array(values, dtype=np.dtype("float32").newbyteorder())
    _check_vector(xp.asarray(h, device=device), values)


def test_inplace_overlap(device):
    """An in-place update reads elements that it has already overwritten."""
    h = small(12, 301, 301)
    x = put(device, h, "float32")
    x += x.T
    same(x, h + h.T, "x += x.T")
    h = small(13, 300_007)
    x = put(device, h, "float32")
    x[1:] += x[:-1]
    same(x[1:], h[1:] + h[:-1], "x[1:] += x[:-1]")


# Threads and processes


def _busy(device, value):
    """Work that is large enough to wake a thread pool, with known results."""
    a = xp.full((400, 200), float(value), dtype=xp.float32, device=device)
    c = a @ xp.full((300, 200), 1.0, dtype=xp.float32, device=device).T
    same(c, np.full((400, 300), 200 * value), f"matmul {value}")
    near(xp.linalg.vector_norm(c), 200 * value * math.sqrt(120_000), 1e-4, f"norm {value}")
    h = np.zeros(300_007, dtype="float32")
    h[1000 * value] = 1
    same(xp.argmax(put(device, h)), 1000 * value, f"argmax {value}")


def test_concurrent_callers(device):
    """Callers on different threads share scratch space or kernel arguments."""
    errors = []

    def work(value):
        try:
            for _ in range(15):
                _busy(device, value)
        except Exception as error:
            errors.append(error)

    threads = [threading.Thread(target=work, args=(v,), daemon=True) for v in range(1, 5)]
    interval, deadline = sys.getswitchinterval(), time.monotonic() + 300
    sys.setswitchinterval(1e-5)
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))
    finally:
        sys.setswitchinterval(interval)
    assert not any(thread.is_alive() for thread in threads), "a caller hung"
    assert not errors, repr(errors[0])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.native
def test_fork_after_use(device):
    """A forked child waits for lost workers; only a non-CPU device may refuse."""
    _busy(device, 1)
    may_refuse = device != "cpu"
    pid = os.fork()
    if pid == 0:
        code = 1
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(10)
            _busy(device, 2)
            code = 0
        except RuntimeError:
            code = 0 if may_refuse else 1
        finally:
            os._exit(code)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert code == 0, "child hung" if code == -signal.SIGALRM else f"child ended with {code}"
    _busy(device, 3)


def test_affinity_untouched(device):
    """Pinning the workers also pins the calling thread."""
    _busy(device, 1)
    assert os.sched_getaffinity(0) == START_AFFINITY
