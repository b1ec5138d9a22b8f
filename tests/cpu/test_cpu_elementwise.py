"""The interpreter of elementwise programs, and fills, against NumPy."""

import itertools
import math

import numpy as np
import pytest
from guard import guarded
from layouts import LAYOUTS, sample, thread_count
from numpy.testing import assert_array_equal
from programs import changed, fusing_everything, kernel_thresholds, over, pending

import arrayarm as xp
from arrayarm._api import primitives
from arrayarm._api.devices import CPU
from arrayarm._core import dtypes
from arrayarm._core.operations import OPS
from arrayarm._core.protocol import Program, Step
from arrayarm._neon import backend, library

REAL = [dtype for dtype in dtypes.ALL if dtype.kind != "c"]
FLOATS = [dtypes.float32, dtypes.float64]
ULP_BOUNDS = {
    "exp": 1.5,
    "expm1": 2.5,
    "log": 1,
    "log1p": 1.5,
    "tanh": 3,
    "sin": 2,
    "cos": 2,
    "expit": 3,
    "erf": 2,
    "hypot": 1.5,
}


@pytest.fixture(autouse=True, params=["directly", "by a plan"])
def way(request):
    """Adjacent elements take a shorter way than others do, which can be closed."""
    if request.param == "directly":
        yield
        return
    with changed(CPU._backend, direct_below=0):
        yield


def run(op, dtype, *operands, target=None):
    """One operation on arrays and NumPy scalars."""
    values = [over(x) if isinstance(x, np.ndarray) else x for x in operands]
    if op in ("copy", "cast"):
        result = xp.astype(values[0], np.dtype(dtype), copy=False)
    else:
        shape = np.broadcast_shapes(*(x.shape for x in operands))
        result = primitives.apply(CPU, OPS[op], values, operands[-1].dtype, shape)
    assert result.dtype == dtype
    if target is None:
        return np.array(result)
    over(target)[...] = result
    return target


def fill(target, value):
    over(target)[...] = value


def exact_kernels(dtype):
    return [
        name
        for name, op in OPS.items()
        if dtype.kind in op.kinds and name not in ULP_BOUNDS and CPU._backend.has_kernel(op, dtype)
    ]


def edge_values(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        values = [0, 1, 2, 7, info.bits - 1, info.bits, info.max - 1, info.max]
        return np.array(values + ([-1, -5, info.min] if info.min else []), dtype)
    info = np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, info.tiny, 0.5, 1, 1.5, 2.5, 1e10, info.max, np.inf]
    return np.array([*sizes, *(-np.array(sizes, dtype)), np.nan], dtype)


def assert_same(got, want, note=""):
    """Equal in value, and in the sign of any zero."""
    assert_array_equal(got, want, note, strict=True)
    if want.dtype.kind == "f":
        assert_array_equal(np.signbit(got[want == 0]), np.signbit(want[want == 0]), note)


@pytest.mark.parametrize("dtype", REAL, ids=str)
def test_exact_operations_match_numpy(dtype):
    rng = np.random.default_rng(0)
    a, b = (
        guarded(np.concatenate([edges.ravel(), sample(rng, 70, dtype)]))
        for edges in np.meshgrid(edge_values(dtype), edge_values(dtype))
    )
    for name in exact_kernels(dtype):
        operands = [a, b][: OPS[name].arity]
        if name == "pow":
            operands[1] = np.maximum(b, 0)
        if name == "clip":
            operands.append(b[::-1])
        if name == "where":
            operands.insert(0, sample(rng, a.shape, bool))
        with np.errstate(all="ignore"):
            want = getattr(np, name)(*operands)
            if name == "floor_divide" and dtype.kind == "f":  # the standard's special cases
                want = np.where(np.isinf(a) | np.isinf(b), a / b, want)
        got = run(name, want.dtype, *operands)
        if name in ("maximum", "minimum", "clip"):  # either zero may win
            assert_array_equal(got, want, name, strict=True)
        else:
            assert_same(got, want, name)


@pytest.mark.parametrize("source", REAL, ids=str)
def test_casts_match_numpy(source):
    x = np.concatenate([edge_values(source), sample(np.random.default_rng(1), 70, source)])
    for dtype in REAL:
        values = x
        if source.kind == "f" and dtype.kind in "iu":
            info = np.iinfo(dtype)
            values = (np.linspace(info.min, info.max * 1.0, 77) * 0.99).astype(source)
        with np.errstate(all="ignore"):
            assert_same(run("cast", dtype, guarded(values)), values.astype(dtype), str(dtype))


def test_any_byte_but_zero_is_true():
    x = np.array([0, 1, 2, 128, 255], np.uint8).view(bool)
    assert run("cast", "int32", x).tolist() == [0, 1, 1, 1, 1]
    assert run("logical_and", bool, x, x[::-1]).view(np.uint8).tolist() == [0, 1, 1, 1, 0]
    assert run("where", "float32", x, np.float32(3), np.float32(4)).tolist() == [4, 3, 3, 3, 3]


def precise(name, *operands):
    """The function in a precision above the operands', except erf of float64."""
    wide = [x.astype(np.longdouble if x.itemsize == 8 else np.float64) for x in operands]
    with np.errstate(all="ignore"):
        if name == "erf":
            return np.array([math.erf(value) for value in wide[0]], wide[0].dtype)
        return 1 / (1 + np.exp(-wide[0])) if name == "expit" else getattr(np, name)(*wide)


def arguments(dtype, count, seed):
    rng = np.random.default_rng(seed)
    info = np.finfo(dtype)
    lowest, highest = math.log(info.smallest_subnormal), math.log(info.max)
    parts = [
        edge_values(dtype),
        rng.uniform(-2, 2, count),
        rng.uniform(-12, 12, count),
        rng.uniform(lowest - 2, highest + 2, count),
        np.exp(rng.uniform(lowest, highest - 1e-3, count)) * rng.choice([-1, 1], count),
        np.exp(rng.uniform(-20, 25, count)),
        np.round(np.exp(rng.uniform(0, 24, count))) * (np.pi / 2),
    ]
    return np.concatenate([part.astype(dtype) for part in parts])


def worst_error(name, dtype, count):
    """In units in the last place, once the special cases have been found to be exact."""
    operands = [arguments(dtype, count, seed) for seed in range(OPS[name].arity)]
    got, exact = run(name, dtype, *operands), precise(name, *operands)
    with np.errstate(all="ignore"):
        want = exact.astype(dtype)
        special = ~np.isfinite(want) | (exact == 0) | np.isinf(operands[0]) | (operands[0] == 0)
        assert_same(got[special], want[special], name)
        unit = np.maximum(np.spacing(abs(want) / 2) * 2, np.finfo(dtype).smallest_subnormal)
        return (abs(got - exact) / unit)[~special].max()


def check_accuracy(name, dtype, count):
    if not backend._is_slow(OPS[name], dtype):
        assert worst_error(name, dtype, count) <= ULP_BOUNDS[name]
        return
    x = arguments(dtype, count, 0)  # this instruction set leaves the function to NumPy
    with np.errstate(all="ignore"):
        assert_same(run(name, dtype, x), getattr(np, name)(x), name)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("name", ULP_BOUNDS)
def test_functions_stay_within_their_bounds(name, dtype):
    check_accuracy(name, dtype, 300)


@pytest.mark.native
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("name", ULP_BOUNDS)
def test_functions_stay_within_their_bounds_on_many_arguments(name, dtype):
    check_accuracy(name, dtype, 20_000)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_a_result_does_not_depend_on_its_neighbours(dtype):
    x = np.random.default_rng(2).uniform(0, 9, 256).astype(dtype)
    mixed = x.copy()
    mixed[::2] = np.resize(edge_values(dtype), 128)
    for name in ULP_BOUNDS.keys() - {"hypot"}:
        assert_same(run(name, dtype, mixed)[1::2], run(name, dtype, x)[1::2], name)


def test_hypot_of_infinity_ignores_nan():
    assert run("hypot", float, np.array([np.nan, -np.inf]), np.float64(np.inf)).min() == np.inf


@pytest.mark.parametrize("dtype", ["int8", "float32", "float64"])
def test_every_tail_length(dtype):
    rng = np.random.default_rng(3)
    for length in [*range(70), 4095, 4097]:
        a, b, out = (guarded(sample(rng, length, dtype)) for _ in range(3))
        assert_same(run("subtract", dtype, a, b, target=out), a - b)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "int64", "complex64", "complex128"])
def test_copies_between_layouts(dtype):
    rng = np.random.default_rng(4)
    shapes = [(70, n) for n in (2, 3, 4, 5, 17)] + [(3, 70), (67, 131), (5, 3, 9), (2, 3, 2, 3, 5)]
    for shape in shapes:
        x = sample(rng, shape, dtype)
        for name, layout in LAYOUTS.items():
            assert_same(run("copy", dtype, layout(x), target=guarded(np.zeros_like(x))), x, name)
            assert_same(run("copy", dtype, x, target=layout(np.zeros_like(x))), x, name)


def test_copies_complex_elements_that_are_aligned_only_as_their_components():
    x = np.arange(2 * 20 * 20 + 1, dtype=np.float32)[1:].view(np.complex64).reshape(20, 20)
    assert_same(run("copy", x.dtype, x.T, target=np.empty_like(x)), x.T)


@pytest.mark.parametrize("dtype", ["int16", "float32", "float64"])
@pytest.mark.parametrize(
    "shapes",
    [
        [(40, 1, 3), (1, 64, 3)],
        [(9, 1, 16), (1, 33, 16)],
        [(900, 3), (900, 1)],
        [(900, 5), (5,)],
        [(7, 1000), (7, 1)],
        [(3, 4500), (4500,)],
        [(70, 1), (1, 90)],
        [(67, 131), (67, 131)],
        [(3, 1, 4, 1, 2, 1), (2, 1, 3, 1, 5)],
        [(1, 1), (1,)],
    ],
    ids=str,
)
def test_broadcasts_in_any_layout(shapes, dtype):
    rng = np.random.default_rng(5)
    a, b = (sample(rng, shape, dtype) for shape in shapes)
    for first, second in itertools.pairwise([*LAYOUTS.values(), LAYOUTS["row-major"]]):
        assert_same(run("subtract", dtype, first(a), first(b)), a - b)
        assert_same(run("subtract", dtype, first(b), second(a), target=second(a - b)), b - a)


def random_program(rng, shape):
    """A program and its value, over inputs of mixed dtypes, shapes and layouts."""
    steps, values, inputs, constants = [], [], [], []

    def add(op, value, *args):
        steps.append(Step(op, value.dtype, args))
        values.append(value)
        return len(steps) - 1

    for number in range(rng.integers(1, 6)):
        x = sample(
            rng, [n if rng.random() < 0.7 else 1 for n in shape], rng.choice(["f", "d", "h"])
        )
        inputs.append(list(LAYOUTS.values())[rng.integers(len(LAYOUTS))](x))
        add("input", x, number)
    for number in range(2):
        constants.append(np.float32(rng.standard_normal()))
        add("constant", constants[-1], number)
    for _ in range(rng.integers(1, 12)):
        name = rng.choice(["add", "subtract", "multiply", "divide", "less", "maximum"])
        dtype = FLOATS[rng.integers(2)]
        args = [len(steps) - 1, int(rng.integers(len(steps)))]
        args = [add("cast", values[arg].astype(dtype), arg) for arg in args]
        add(name, getattr(np, name)(*(values[arg] for arg in args)), *args)
    return Program(tuple(steps), inputs, constants, shape), np.broadcast_to(values[-1], shape)


def test_random_programs_give_numpys_bits():
    rng = np.random.default_rng(6)
    for shape in [(1,), (45,), (2100,), (3, 700), (300, 7), (6, 5, 40)] * 8:
        with np.errstate(all="ignore"):
            program, want = random_program(rng, shape)
        with fusing_everything():
            assert_array_equal(np.array(pending(program)), want, strict=True)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (lambda x: x, lambda x: x),
        (lambda x: x, lambda x: x.T),
        (lambda x: x, lambda x: x[0]),
        (lambda x: x, lambda x: x[::-1]),
        (lambda x: x[1:], lambda x: x[:-1]),
        (lambda x: x[:, 1:], lambda x: x[:, :-1]),
        (lambda x: x[::2, ::3], lambda x: x[::2, ::3]),
    ],
)
def test_a_target_may_overlap_its_inputs(written, read):
    x = sample(np.random.default_rng(7), (101, 101), "float32")
    want = x.copy()
    written(want)[...] = written(x) + read(x)
    over(written(x)).__iadd__(over(read(x)))
    assert_same(x, want)
    written(want)[...] = read(x)
    run("copy", x.dtype, read(x), target=written(x))
    assert_same(x, want)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_threads_and_streaming_stores(count):
    x = guarded(sample(np.random.default_rng(8), (301, 1001), "int16"))
    with thread_count(count), kernel_thresholds(stream_bytes=1 << 16):
        assert_same(run("add", x.dtype, x, x[0]), x + x[0])
        assert_same(run("copy", x.dtype, x[::-1], target=np.empty_like(x)), x[::-1])
        fill(wide := guarded(np.zeros(700_001, np.int16)), np.int16(258))
    assert (wide == 258).all()


@pytest.mark.parametrize("dtype", dtypes.ALL, ids=str)
def test_fill_writes_its_target_and_no_more(dtype):
    value = dtype.type(3 - 5j if dtype.kind == "c" else 77)
    for length in range(0, 140, 1 if dtype.itemsize == 1 else 7):
        x = guarded(np.zeros(length + 2, dtype))
        fill(x[1:-1], value)
        assert x.tolist() == [0, *[value] * length, 0]
    for key in (np.s_[...], np.s_[1:, 2:], np.s_[::2, ::-3], np.s_[:, 4], np.s_[3, 4, ...]):
        x, want = guarded(np.zeros((9, 41), dtype)), np.zeros((9, 41), dtype)
        fill(x[key].T, value)
        want[key] = value
        assert_same(x, want)


@pytest.mark.native
def test_fill_streams_a_large_array():
    x = np.zeros(2 * 2_200_000 + 1)
    fill(x[1:].view(complex), np.complex128(1 + 2j))
    assert x[0] == 0 and (x[1:].view(complex) == 1 + 2j).all()


def test_reports_what_fused():
    with xp.profile() as recording:
        run("sqrt", float, np.ones(3))
    details = [(event.name, event.detail) for event in recording.events]
    assert details == [("elementwise", f"{library.load().isa} sqrt")]
