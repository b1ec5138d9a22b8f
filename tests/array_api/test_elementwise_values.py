"""Every elementwise function and operator against array-api-strict, in higher precision."""

import operator

import array_api_strict as strict
import numpy as np
import pytest
import samples
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes
from samples import assert_matches, draw_array, to_numpy

import arrayarm as xp
from arrayarm._core.operations import OPS

# The bounds of docs/accuracy.md hold over wide ranges. Near 1 every device does this well.
REAL_ULPS, COMPLEX_ULPS = 4, 8
ROUNDED_ONCE = {"abs", "add", "divide", "multiply", "reciprocal", "sqrt", "square", "subtract"}
EXACT = {"ceil", "conj", "copysign", "floor", "floor_divide", "maximum", "minimum", "negative"}
EXACT |= {"nextafter", "positive", "remainder", "round", "trunc"}
STANDARD = [name for name, op in OPS.items() if not op.special and name not in ("clip", "where")]
# The standard keeps bool out of arithmetic, so array-api-strict has no answer there.
TAKES_BOOL = ("bitwise_and", "bitwise_or", "bitwise_xor", "bitwise_invert", "logical", "equal")


def standard_dtypes(name):
    kinds = OPS[name].kinds if name.startswith(TAKES_BOOL) else OPS[name].kinds.lstrip("b")
    return [dtype for dtype in samples.ALL if np.dtype(dtype).kind in kinds]


def reference(name, hosts, widen):
    with np.errstate(all="ignore"):
        result = to_numpy(getattr(strict, name)(*map(strict.asarray, hosts)))
        if not widen:
            return result
        wide = [host.astype(np.promote_types(host.dtype, np.longdouble)) for host in hosts]
        if name == "log1p" and result.dtype.kind == "c":  # NumPy's own is inaccurate
            return np.log(1 + wide[0]).astype(result.dtype)
        return np.asarray(getattr(np, name)(*wide)).astype(result.dtype)


@pytest.mark.parametrize("name", STANDARD)
@settings(max_examples=20)
@given(data=st.data())
def test_function(device, name, data):
    dtype = np.dtype(data.draw(samples.dtypes(device, standard_dtypes(name))))
    shapes = data.draw(mutually_broadcastable_shapes(num_shapes=OPS[name].arity, min_side=0))
    is_count = dtype.kind in "iu" and (name == "pow" or name.endswith("shift"))
    adjustments = [None, (lambda host, rng: host % 70) if is_count else None]
    pairs = [
        draw_array(data, device, shape, dtype, adjust=adjust)
        for shape, adjust in zip(shapes.input_shapes, adjustments, strict=False)
    ]
    arrays, hosts = zip(*pairs, strict=True)
    is_exact = name in EXACT or OPS[name].result == "bool" or dtype.kind not in "fc"
    is_exact |= dtype.kind == "f" and name in ROUNDED_ONCE
    expected = reference(name, hosts, widen=not is_exact)
    ulps = 0 if is_exact else COMPLEX_ULPS if dtype.kind == "c" else REAL_ULPS
    scale = np.abs(expected)
    if name == "logaddexp":  # the sum may cancel
        scale = scale + 1
    elif name == "pow" and dtype.kind == "c":  # the exponent magnifies the logarithm's error
        scale = scale * (1 + np.abs(hosts[1] * np.log(hosts[0])))
    assert_matches(getattr(xp, name)(*arrays), expected, device, ulps=ulps, scale=scale)
    for x, host in pairs:
        assert_matches(x, host, device)


ARITHMETIC = ["add", "sub", "mul", "floordiv", "mod", "and_", "or_", "xor", "lshift", "rshift"]
ARITHMETIC += ["pow", "truediv"]


@pytest.mark.parametrize("name", [*ARITHMETIC, "eq", "ne", "lt", "le", "gt", "ge"])
def test_operators_with_arrays_and_scalars(device, name):
    function = getattr(operator, name)
    a, b = np.int32([[1, 2, 4], [8, 4, 2]]), np.int16([1, 2, 4])
    x, y = xp.asarray(a, device=device), xp.asarray(b, device=device)
    assert_matches(function(x, y), function(a, b), device)
    assert_matches(function(x, 4), function(a, 4), device)
    assert_matches(function(4, y), function(4, b).astype(function(4, y).dtype), device)


@pytest.mark.parametrize("name", ARITHMETIC)
def test_in_place_operators_write_through_views(device, name):
    function = getattr(operator, "i" + name.rstrip("_"))
    host = np.arange(1, 13, dtype="float32" if name == "truediv" else "int32").reshape(3, 4)
    x = xp.asarray(host.copy(), device=device)
    view = x[1:, ::2]
    assert function(view, 2) is view
    function(host[1:, ::2], 2)
    assert_matches(x, host, device)


@given(data=st.data())
@settings(max_examples=120)
def test_mixed_dtypes_promote_as_in_numpy(device, data):
    first, second = (data.draw(samples.dtypes(device)) for _ in range(2))
    (x, a), (y, b) = (draw_array(data, device, (5,), d, few=True) for d in (first, second))
    assert_matches(x * y, a * b, device)
    assert xp.result_type(x, y) == samples.on_device((a * b).dtype, device)
    scalar = data.draw(st.sampled_from([True, 3, 2.5, 2j]))
    assert_matches(x * scalar, a * scalar, device)
    assert xp.result_type(x, scalar) == (x * scalar).dtype


@given(data=st.data())
def test_astype(device, data):
    source = data.draw(samples.dtypes(device))
    targets = samples.BOOL + samples.COMPLEX if source in samples.COMPLEX else samples.ALL
    target = data.draw(samples.dtypes(device, targets))
    adjust = (lambda host, rng: np.abs(host)) if source in samples.FLOATS else None
    x, host = draw_array(data, device, data.draw(samples.shapes()), source, adjust=adjust)
    assert_matches(xp.astype(x, getattr(xp, target)), host.astype(target), device)
    assert xp.astype(x, x.dtype, copy=False) is x


@given(data=st.data())
def test_where_and_clip(device, data):
    dtype = data.draw(samples.dtypes(device, samples.REAL))
    shapes = data.draw(mutually_broadcastable_shapes(num_shapes=3, min_side=0)).input_shapes
    (x, a), (y, b), (z, c) = (draw_array(data, device, shape, dtype) for shape in shapes)
    assert_matches(xp.where(x > 0, y, z), np.where(a > 0, b, c), device)
    assert_matches(xp.where(x > 0, y, 1), np.where(a > 0, b, 1), device)
    assert_matches(xp.clip(x, y, z), np.clip(a, b, c), device)
    assert_matches(xp.clip(x, max=1), np.clip(a, None, 1), device)


def test_clip_ignores_bounds_beyond_the_dtype(device):
    x = xp.asarray([0, 255], dtype=xp.uint8, device=device)
    assert_matches(xp.clip(x, -1, 1000), np.uint8([0, 255]), device)
    assert_matches(xp.clip(x, xp.asarray(-1, device=device)), np.uint8([0, 255]), device)


@pytest.mark.parametrize("dtype", samples.COMPLEX)
def test_real_and_imag_are_views(device, dtype):
    x = xp.asarray([1 + 2j, 3 - 4j], dtype=dtype, device=device)
    xp.imag(x)[1] = 9
    assert xp.real(x).tolist() == [1, 3]
    assert x.tolist() == [1 + 2j, 3 + 9j]


@pytest.mark.parametrize("name", ["eq", "ne", "lt", "le", "gt", "ge"])
def test_integer_comparisons_are_exact(device, name):
    function = getattr(operator, name)
    signed, unsigned = (
        np.int64([-1, 2**63 - 1, 2**53, 7]),
        np.uint64([2**64 - 1, 2**63, 2**53 + 1, 7]),
    )
    x, y = xp.asarray(signed, device=device), xp.asarray(unsigned, device=device)
    assert_matches(function(x, y), function(signed, unsigned), device)
    assert_matches(function(y, x), function(unsigned, signed), device)
    for scalar in (-1, 2**64):
        assert_matches(function(y, scalar), function(unsigned, scalar), device)


INF, NAN = np.inf, np.nan


@pytest.mark.parametrize(
    ("name", "operands", "expected"),
    [
        ("floor_divide", (INF, 2.0), INF),
        ("floor_divide", (1.0, -INF), -0.0),
        ("pow", (-INF, 0.5), INF),
        ("pow", (-0.0, 0.5), 0.0),
        ("expm1", (complex(INF, 0),), complex(INF, 0)),
        ("expm1", (complex(-INF, NAN),), complex(-1, 0)),
        ("tanh", (complex(INF, 2),), complex(1, 0)),
        ("sign", (complex(INF, NAN),), complex(NAN, NAN)),
        ("log1p", (complex(2**-40, 0),), complex(2**-40, 0)),
    ],
)
def test_special_cases_where_numpy_differs(device, name, operands, expected):
    dtype = xp.complex64 if isinstance(expected, complex) else xp.float32
    result = getattr(xp, name)(*(xp.asarray(v, dtype=dtype, device=device) for v in operands))
    assert_matches(result, np.asarray(expected, dtype), device)
    if expected == 0:
        assert bool(xp.signbit(result)) == np.signbit(expected)
