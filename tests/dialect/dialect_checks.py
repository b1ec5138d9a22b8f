"""Running one line of NumPy's dialect in NumPy and in ours, and comparing what comes of it."""

import warnings

import numpy

import arrayarm as xp
import arrayarm.numpy as ours


def inputs():
    """The arrays that the lines name. A capital letter is a matrix."""
    random = numpy.random.default_rng(12)
    normal = random.standard_normal
    square = normal((5, 5))
    holes = normal((4, 6))
    holes[[0, 1, 1, 3], [2, 0, 5, 3]] = numpy.nan
    arrays = {
        "x": normal(12),
        "y": normal(12),
        "w": random.random(12) + 0.5,
        "s": numpy.sort(normal(7)),
        "v": normal(3),
        "f": normal(12).astype("f4"),
        "z": normal(12) + 1j * normal(12),
        "i": random.integers(-9, 10, 12),
        "k": random.integers(0, 5, 12),
        "u": random.integers(0, 256, 12).astype("u1"),
        "b": normal(12) > 0,
        "e": numpy.empty(0),
        "o": numpy.array(2.5),
        "odd": numpy.array([0.0, -0.0, numpy.inf, -numpy.inf, numpy.nan, 1e-30, -2.5, 8.0]),
        "A": normal((4, 6)),
        "B": normal((6, 3)),
        "H": holes,
        "I": random.integers(0, 3, (6, 2)),
        "M": normal((4, 6)) > -0.5,
        "Q": square,
        "P": square @ square.T + 5 * numpy.eye(5),
        "T": normal((2, 3, 4)),
        "Z": normal((3, 3)) + 1j * normal((3, 3)),
    }
    return arrays


_INPUTS = inputs()


def run(line, library, device=None):
    """The value of the last of the statements in `line`, or the exception that it raises."""
    *statements, last = line.split("; ")
    code = [compile(part, line, "exec") for part in statements] + [compile(last, line, "eval")]
    names = {name for each in code for name in each.co_names} & _INPUTS.keys()
    scope = {"np": library, "nan": numpy.nan, "inf": numpy.inf}
    for name in names:
        host = _INPUTS[name].copy()
        scope[name] = host if library is numpy else xp.asarray(host, device=device)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.simplefilter("error", ours.FallbackWarning)
        try:
            return [eval(each, scope) for each in code][-1]
        except Exception as error:
            return error


def assert_same(got, want, device):
    if isinstance(want, Exception):
        kind = next(
            base
            for base in type(want).__mro__
            if base.__name__[0].isupper() and not base.__name__.startswith("UFunc")
        )
        assert isinstance(got, kind), f"NumPy raises {want!r}, but we give {got!r}"
    elif isinstance(got, Exception):
        raise got
    elif isinstance(want, tuple | list):
        assert isinstance(got, tuple if isinstance(want, tuple) else list)
        assert getattr(got, "_fields", None) == getattr(want, "_fields", None)
        assert len(got) == len(want)
        for pair in zip(got, want, strict=True):
            assert_same(*pair, device)
    elif isinstance(want, numpy.ndarray) or isinstance(got, xp.Array):
        _assert_same_array(got, numpy.asarray(want), device)
    elif isinstance(want, float | numpy.inexact):
        numpy.testing.assert_allclose(got, want, rtol=1e-6)
    else:
        assert (type(got), got) == (type(want), want)


def _assert_same_array(got, want, device):
    assert isinstance(got, xp.Array)
    assert got.device == device
    dtype = want.dtype
    has_double = "float64" in xp.__array_namespace_info__().dtypes(device=device)
    if not has_double and dtype.kind in "fc":
        dtype = xp.float32 if dtype.kind == "f" else xp.complex64
    assert (got.shape, got.dtype) == (want.shape, dtype)
    values = numpy.asarray(got.to_device("cpu"))
    if dtype.kind not in "fc":
        numpy.testing.assert_array_equal(values, want)
        return
    bound = 1000 * numpy.finfo(dtype).eps
    scale = numpy.max(numpy.abs(want), where=numpy.isfinite(want), initial=0)
    numpy.testing.assert_allclose(values, want, rtol=0, atol=bound * scale)


def check(line, device):
    want = run(line, numpy)
    for _ in range(2 if device == "cpu" else 1):  # the second time, calls are remembered
        with xp.default_device(device), xp.profile() as profile:
            got = run(line, ours, device)
        assert_same(got, want, device)
    return want, profile.events
