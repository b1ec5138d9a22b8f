"""Every elementwise ufunc that has code of ours, against NumPy's: values, dtypes and errors."""

import itertools
import warnings
from functools import partial

import numpy
import pytest
from dialect_checks import assert_same

import arrayarm as xp
import arrayarm.numpy as ours
from arrayarm._numpy.table import OWN
from arrayarm._numpy.ufunc_methods import _ASSOCIATIVE as ASSOCIATIVE
from arrayarm._numpy.ufuncs import ELEMENTWISE

BINARY = [ufunc for ufunc in ELEMENTWISE if ufunc.nin == 2]
REDUCING = [ufunc for ufunc in BINARY if ufunc.nout == 1 and ufunc is not numpy.ldexp]
ORDERING = [numpy.less, numpy.greater_equal, numpy.maximum, numpy.minimum, numpy.fmax, numpy.fmin]
DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8", "c8", "c16"]
MIXED = [("?", "i1"), ("u1", "i1"), ("i8", "u8"), ("u8", "i2"), ("i2", "f4"), ("f4", "i4")]
MIXED += [("f8", "u1"), ("f8", "c8")]
NUMBERS = [True, 3, -2, 300, 2**63, 2**70, 2.5, 1j, numpy.int16(3), numpy.float64(2.5)]


def each(ufuncs):
    return pytest.mark.parametrize("ufunc", ufuncs, ids=lambda ufunc: ufunc.__name__)


def mild(dtype, shape=(7,)):
    values = numpy.resize([2, 1, 3, 1.5, 1, 2.25, 1], shape)
    if numpy.dtype(dtype).kind == "b":
        return values > 1
    return (values + 0.5j * values[::-1] if dtype[0] == "c" else values).astype(dtype)


def extreme(dtype, ufunc):
    kind = numpy.dtype(dtype).kind
    if kind in "iu":
        limits = numpy.iinfo(dtype)
        signed = [-1, -6, limits.min] if kind == "i" else []
        zero = [] if ufunc is numpy.reciprocal else [0]  # NumPy's result varies with the processor
        return numpy.array([*zero, 1, 2, 7, 12, 65, limits.max, *signed], dtype)
    if kind == "f":
        values = [0.0, -0.0, 0.3, -0.75, 1, -1, 2.5, -7, 40, 1e-20, 1e20]
        if ufunc not in (numpy.floor_divide, numpy.divmod):  # there we follow the standard
            values += [numpy.inf, -numpy.inf]
        return numpy.array([*values, numpy.nan], dtype)
    turns = [1, -1, 1j, -1j, 2, 3, numpy.nan if ufunc in ORDERING else 1]
    return mild(dtype) if kind == "b" else mild(dtype) * numpy.array(turns, dtype)


def dtypes_on(device, names=DTYPES):
    known = xp.__array_namespace_info__().dtypes(device=device)
    return [name for name in names if numpy.dtype(name).name in known]


def outcome(ufunc, method, convert, args, kwargs):
    """The results of a call and then the arrays that it may write to, or the error it raises."""

    def own(value):
        if type(value) is tuple:
            return tuple(map(own, value))
        return convert(value.copy()) if type(value) is numpy.ndarray else value

    args, kwargs = own(args), {key: own(value) for key, value in kwargs.items()}
    try:
        result = (ufunc if method == "__call__" else getattr(ufunc, method))(*args, **kwargs)
    except Exception as error:
        return error
    if kwargs.get("out") is not None:
        assert result is kwargs["out"] or all(map(lambda a, b: a is b, result, kwargs["out"]))
    return (args[0],) if method == "at" else result if type(result) is tuple else (result,)


def widened(value):
    is_small = isinstance(value, numpy.ndarray) and value.itemsize == 1
    return value.astype("i2") if is_small else value


def assert_close(got, want, device):
    want = numpy.asarray(want)
    if not isinstance(got, xp.Array):  # NumPy's own loop ran on the cpu
        assert (device, got.dtype) == ("cpu", want.dtype)
        assert not want.ndim or want.dtype == "f2"
        numpy.testing.assert_array_equal(got, want)
    elif want.dtype.kind not in "fc" or not dtypes_on(device, [want.dtype]):
        assert_same(got, want, device)
    else:
        assert (got.device, got.shape, got.dtype) == (device, want.shape, want.dtype)
        values, info = numpy.asarray(got.to_device("cpu")), numpy.finfo(want.dtype)
        numpy.testing.assert_allclose(values, want, rtol=64 * info.eps, atol=info.smallest_normal)


def check(device, ufunc, method, *args, may_fall_back=False, **kwargs):
    with warnings.catch_warnings(action="ignore"):
        with xp.profile() as profile:
            routine, convert = getattr(ours, ufunc.__name__), partial(xp.asarray, device=device)
            # The second time, a call is remembered.
            times = 2 if device == "cpu" else 1
            results = [outcome(routine, method, convert, args, kwargs) for _ in range(times)]
        want = outcome(ufunc, method, numpy.asarray, args, kwargs)
        is_ours = device != "cpu" or OWN[ufunc, method].cpu_from == 0
        if is_ours and type(want) is tuple and want[0].dtype == "f2":  # we give float32 for that
            want = outcome(ufunc, method, numpy.asarray, tuple(map(widened, args)), kwargs)
    try:
        for got in results:
            if isinstance(want, Exception) or isinstance(got, Exception):
                assert_same(got, want, device)
            else:
                for pair in zip(got, want, strict=True):
                    assert_close(*pair, device)
        if device != "cpu" and not may_fall_back and not isinstance(want, Exception):
            assert not [event for event in profile.events if event.kind == "numpy"]
    except Exception as error:
        error.add_note(f"in {ufunc.__name__}.{method} of {args} with {kwargs}")
        raise


def test_every_ufunc_is_swept_here_or_has_a_line():
    ufuncs = {key[0] for key in OWN if isinstance(key, tuple)}
    assert {ufunc for ufunc in ufuncs if ufunc.signature is None} == set(ELEMENTWISE)
    everything = {value for value in vars(numpy).values() if isinstance(value, numpy.ufunc)}
    assert everything - ufuncs == {numpy.isnat}


@each(ELEMENTWISE)
def test_each_dtype(ufunc, device):
    for dtype in dtypes_on(device):
        x = extreme(dtype, ufunc)
        check(device, ufunc, "__call__", *[x[:, None], x][-ufunc.nin :])
        if ufunc is numpy.power:  # a negative exponent is an error
            check(device, ufunc, "__call__", x[:, None], mild(dtype))


@each(BINARY)
def test_mixed_dtypes(ufunc, device):
    for pair in MIXED:
        if len(dtypes_on(device, pair)) == 2:
            a, b = (mild(dtype) if "c8" in pair else extreme(dtype, ufunc) for dtype in pair)
            check(device, ufunc, "__call__", a[:, None], b)


@each(BINARY)
def test_numbers_as_operands(ufunc, device):
    for dtype, number in itertools.product(["u1", "i8", "f4"], NUMBERS):
        if "logical" in ufunc.__name__ and abs(number) >= 2**63:
            continue  # NumPy overflows, though only the truth counts
        check(device, ufunc, "__call__", mild(dtype), number)
        if ufunc is not numpy.ldexp or type(number) not in (bool, int):  # NumPy gives float16
            check(device, ufunc, "__call__", number, mild(dtype))


@each(ELEMENTWISE)
def test_out_where_and_dtype(ufunc, device):
    def out(dtype, shape=(7,)):
        arrays = tuple(numpy.full(shape, 9, dtype) for _ in range(ufunc.nout))
        return arrays if ufunc.nout > 1 else arrays[0]

    for dtype in ("i2", "f4"):
        for options in (
            {"out": out("c8")},
            {"out": out("f4", (2, 7))},
            {"out": out("f4", (1,))},
            {"out": out("u1")},
            {"out": out("?"), "casting": "unsafe"},
            {"out": out("f4"), "casting": "no"},
            {"out": out("f4"), "where": mild("?")},
            {"out": out("f4", (2, 7)), "where": mild("?", (2, 1))},
            {"out": out("f4"), "where": False},
            {"out": out("f4"), "where": mild("i8")},
            {"dtype": "f4"},
            {"dtype": "i8"},
            {"dtype": bool},
            {"dtype": "i1", "casting": "unsafe"},
        ):
            check(device, ufunc, "__call__", *[mild(dtype)] * ufunc.nin, **options)


@each(REDUCING)
def test_reduce(ufunc, device):
    for dtype in ("?", "u1", "i4", "f4"):
        x = mild(dtype, (3, 2))
        for options in (
            {},
            {"axis": None},
            {"axis": ()},
            {"axis": -1, "keepdims": True},
            {"initial": 2},
            {"dtype": "f4"},
            {"out": numpy.zeros(2, "f4")},
        ):
            check(device, ufunc, "reduce", x, **options)
        check(device, ufunc, "reduce", x, where=mild("?", (3, 2)), may_fall_back=True)
        check(device, ufunc, "reduce", x[:0])
        check(device, ufunc, "reduce", x[0, 0, ...])


@each(REDUCING)
def test_accumulate(ufunc, device):
    for dtype in ("?", "u1", "i4", "f4"):
        x = mild(dtype, (3, 2))
        for options in ({}, {"axis": 1}, {"dtype": "f4"}, {"out": numpy.zeros((3, 2), "f4")}):
            check(device, ufunc, "accumulate", x, **options)
        check(device, ufunc, "accumulate", x[:0])


@each(ASSOCIATIVE)
def test_reduceat(ufunc, device):
    for dtype in ("?", "u1", "i4", "f4"):
        for options in ({}, {"axis": 1}, {"dtype": "f4"}):
            check(device, ufunc, "reduceat", mild(dtype, (3, 2)), [0, 1, 0], **options)
    check(device, ufunc, "reduceat", mild("i4"), [7])


@each(BINARY)
def test_outer(ufunc, device):
    for dtype in ("u1", "f4"):
        check(device, ufunc, "outer", mild(dtype, (2, 2)), mild("i2"))
        check(device, ufunc, "outer", mild(dtype), 2)


@each([ufunc for ufunc in ELEMENTWISE if ufunc.nout == 1])
def test_at(ufunc, device):
    cases = [("f4", 2), ("f4", mild("i4", (4,)))]
    if ufunc.nin == 2 or ("i->i" in ufunc.types and ufunc is not numpy.reciprocal):
        # An infinity or a NaN as an integer is undefined
        cases += [("i4", mild("i4", (4,))), ("i4", 1.5), ("u1", 3)]
    for dtype, other in cases:
        check(device, ufunc, "at", mild(dtype), [0, 2, 0, -1], *[other][: ufunc.nin - 1])
