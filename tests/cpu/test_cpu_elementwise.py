"""The interpreter of elementwise programs, and fills, against NumPy."""

import itertools

import numpy as np
import pytest
from guard import guarded
from layouts import LAYOUTS, sample, thread_count
from numpy.testing import assert_array_equal
from operating import (
    FLOATS,
    arguments,
    assert_same,
    edge_values,
    every_pair,
    is_ours,
    run,
    worst_error,
)
from programs import changed, fusing_everything, kernel_thresholds, over, pending

import arrayarm as xp
from arrayarm._api.devices import CPU
from arrayarm._core import dtypes
from arrayarm._core.operations import OPS
from arrayarm._core.protocol import Program, Step
from arrayarm._neon import library

REAL = [dtype for dtype in dtypes.STANDARD if dtype.kind != "c"]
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
    **dict.fromkeys(["pow", "log2", "log10"], 1.5),
    **dict.fromkeys(["tan", "asin", "acos", "atan", "atan2"], 2),
    **dict.fromkeys(["sinh", "cosh", "asinh", "acosh", "atanh", "logaddexp"], 2),
}


@pytest.fixture(autouse=True, params=["directly", "by a plan"])
def way(request):
    """Adjacent elements take a shorter way than others do, which can be closed."""
    if request.param == "directly":
        yield
        return
    with changed(CPU._backend, direct_below=0):
        yield


def fill(target, value):
    over(target)[...] = value


def exact_kernels(dtype):
    return [
        name
        for name, op in OPS.items()
        if dtype.kind in op.kinds
        and not (dtype.kind == "f" and name in ULP_BOUNDS)
        and CPU._backend.has_kernel(op, dtype)
    ]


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


def check_accuracy(name, dtype, count):
    operands = [arguments(dtype, count, seed) for seed in range(OPS[name].arity)]
    if len(operands) == 2:
        edges = every_pair(edge_values(dtype), edge_values(dtype))
        operands = list(np.concatenate([operands, edges], axis=1))
    if is_ours(name, dtype):
        assert worst_error(name, *operands) <= ULP_BOUNDS[name]
        return
    with np.errstate(all="ignore"):
        assert_same(run(name, dtype, *operands), getattr(np, name)(*operands), name)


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
    x = (np.random.default_rng(2).uniform(0, 3, 256) ** 2).astype(dtype)
    mixed = x.copy()
    mixed[::2] = np.resize(edge_values(dtype), 128)
    for name in ULP_BOUNDS:
        if is_ours(name, dtype):
            got = run(name, dtype, *[mixed, np.roll(mixed, 2)][: OPS[name].arity])
            want = run(name, dtype, *[x, np.roll(x, 2)][: OPS[name].arity])
            assert_same(got[1::2], want[1::2], name)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_logarithms_of_powers_of_their_base_are_whole(dtype):
    info = np.finfo(dtype)
    k = np.arange(info.minexp - info.nmant, info.maxexp)
    assert_same(run("log2", dtype, np.ldexp(dtype.type(1), k)), k.astype(dtype))
    k = np.arange(-37, 39) if dtype.itemsize == 4 else np.arange(-307, 309)
    powers = np.array([float(f"1e{n}") for n in k], dtype)
    want = k.astype(dtype) if is_ours("log10", dtype) else np.log10(powers)
    assert_same(run("log10", dtype, powers), want)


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


@pytest.mark.parametrize("dtype", dtypes.STANDARD, ids=str)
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
