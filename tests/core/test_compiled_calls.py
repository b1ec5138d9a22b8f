"""Once a signature has been seen, everyday calls run no Python code."""

import gc
import sys

import pytest

import arrayarm as xp

STATEMENTS = [
    *("v[3]", "v[-1]", "m[1, 2]", "m[1]", "v[1:5]", "v[::-2]", "m[:, None, ...]"),
    *("m.T", "m.mT", "xp.reshape(m, (2, 8))", "xp.permute_dims(m, (1, 0))", "xp.flip(m)"),
    *("xp.expand_dims(v, axis=0)", "m.shape, m.dtype, m.ndim, m.size, m.device, len(m)"),
    *("v[3] = 1.5", "v[3] = s", "m[1, 2] = 2", "v[1:5] = 0", "m[0] = m[1]", "v[...] = w"),
    *("s + s", "s * 2.0", "1 - s", "-s", "s < 1", "i + 1"),
    *("float(s)", "int(i)", "bool(s)", "float(v[2])", "s.item()"),
    *("v + w", "v - 1", "2.0 * v", "v / w", "v**2", "v < w", "v == 1", "abs(v)", "~k", "k & k"),
    *("m + m[0]", "m.T * m", "xp.sqrt(v)", "xp.maximum(v, 0.0)"),
    *("v += w", "v *= 1.0", "v[1:] -= 1", "v[2] += 1", "s += 1"),
    *("xp.where(k, v, w)", "xp.where(k, v, 0.0)", "xp.astype(v, xp.int32)", "xp.asarray(v)"),
    *("xp.zeros(4, device=d)", "xp.ones((2, 3), dtype=xp.int32, device=d)", "xp.zeros_like(v)"),
    *("xp.empty(4, device=d)", "xp.full((4,), 2.5, device=d)", "xp.arange(9, device=d)"),
    *("xp.sum(v)", "xp.sum(m, axis=0)", "xp.max(m, axis=1, keepdims=True)"),
    *("xp.mean(v)", "xp.argmax(v)", "m @ m", "m @ m[0]", "xp.matmul(m, m)", "xp.vecdot(v, w)"),
]


def python_calls(statement, names):
    """The Python functions that a statement enters when it is no longer new."""
    code, entered = compile(statement, "<statement>", "exec"), []

    def note(frame, event, _argument):
        if event == "call" and frame.f_code is not code:
            entered.append(frame.f_code.co_qualname)

    for _ in range(3):
        exec(code, names)
    xp.synchronize()
    gc.disable()  # a collection could run another test's finalizers
    sys.setprofile(note)
    try:
        exec(code, names)
    finally:
        sys.setprofile(None)
        gc.enable()
    return entered


@pytest.fixture
def names(device):
    v = xp.ones(16, dtype=xp.float32, device=device)
    arrays = {"v": v, "w": v + 1, "k": v > 0, "m": xp.reshape(v * 2, (4, 4)), "s": xp.sum(v)}
    return {"xp": xp, "d": device, "i": xp.asarray(2, device=device), **arrays}


@pytest.mark.parametrize("statement", STATEMENTS)
def test_a_known_call_runs_no_python(names, statement):
    assert python_calls(statement, names) == []


def test_a_0d_index_runs_no_python_on_the_cpu():
    """On a device Python reads its value."""
    names = {"v": xp.ones(4, device="cpu"), "i": xp.asarray(2, device="cpu")}
    assert python_calls("v[i] = v[i]", names) == []


def test_a_call_that_is_written_in_python_is_noticed(names):
    assert "eye" in python_calls("xp.eye(2)", names)
