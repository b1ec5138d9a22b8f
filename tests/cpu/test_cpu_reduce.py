"""The reduction kernels, against NumPy in a higher precision and against known answers."""

import contextlib
import itertools
import math
import tracemalloc

import numpy as np
import pytest
from guard import guarded
from layouts import LAYOUTS, sample, thread_count
from numpy.testing import assert_allclose, assert_array_equal
from programs import fusing_everything, kernel_thresholds, over, pending

from arrayarm._api import primitives, statistical
from arrayarm._core import dtypes
from arrayarm._core.dtypes import float32, float64, int64, real_of
from arrayarm._core.protocol import Program, Step

REAL = [dtype for dtype in dtypes.STANDARD if dtype.kind != "c"]
FLOATS = [float32, float64]
FLOATING = [*FLOATS, dtypes.complex64, dtypes.complex128]
ORDERS = [2, 1, math.inf, -math.inf, 0, 3, 0.5, -1.5]
SHAPES = [(600, 3), (70, 16), (3, 401), (19, 520), (45, 67), (5, 7, 33), (30, 2, 3, 4)]


@pytest.fixture
def small_chunks():
    """Lets small arrays take the paths of large ones."""
    with kernel_thresholds(
        min_chunk=512,
        min_chunk_length=8,
        reduce_tile_bytes=2048,
        work_per_thread=512,
        min_item=512,
        flat_up_to=0,
    ):
        yield


def normalize(x, axes, order, eps):
    return np.asarray(primitives.normalize(over(x), axes, order, eps))


def reduce(kind, x, axes=None, parameter=0.0, dtype=None):
    source = x.steps[-1].dtype if isinstance(x, Program) else x.dtype
    if dtype is None:
        dtype = real_of(source) if kind in ("var", "std", "norm") else source
        dtype = {"argmin": int64, "argmax": int64, "all": bool, "any": bool}.get(kind, dtype)
    axes = tuple(range(len(x.shape))) if axes is None else axes
    with fusing_everything() if isinstance(x, Program) else contextlib.nullcontext():
        operand = pending(x) if isinstance(x, Program) else over(x)
        result = np.asarray(
            statistical.reduce(kind, operand, axes, False, np.dtype(dtype), parameter)
        )
    assert isinstance(result, np.ndarray) and result.dtype == dtype and result.flags.writeable
    return result


def expected(kind, x, axes, parameter=0.0):
    if kind.startswith("arg"):
        return getattr(np, kind)(x, axes[0] if len(axes) == 1 else None)
    wide = x.astype(np.promote_types(x.dtype, float64)) if x.dtype.kind in "fc" else x
    if kind == "norm":
        return np.linalg.vector_norm(wide, axis=axes, ord=parameter)
    options = {"ddof": parameter} if kind in ("var", "std") else {}
    return getattr(np, kind)(wide, axes, **options)


def check(kind, x, axes, parameter=0.0, operand=None):
    got = reduce(kind, x if operand is None else operand, axes, parameter)
    want = expected(kind, x, axes, parameter)
    note = f"{kind} {parameter} of {x.shape} {x.strides} over {axes}"
    assert got.shape == want.shape, note
    if got.dtype.kind not in "fc" or kind in ("min", "max"):
        assert_array_equal(got, want, note)
    else:
        # In float64 the reference, which adds columns plainly, has most of the error.
        tolerance = 2e-7 if real_of(x.dtype) == float32 else 1e-13
        size = abs(x).sum(axes).max() if kind in ("sum", "mean") else 0
        assert_allclose(got, want, tolerance, size * 1e-15, err_msg=note)


def axis_tuples(ndim):
    return [c for count in range(1, ndim + 1) for c in itertools.combinations(range(ndim), count)]


def one_or_all(ndim):
    return [axes for axes in axis_tuples(ndim) if len(axes) in (1, ndim)]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_floats_over_any_axes(dtype, layout):
    rng = np.random.default_rng(0)
    kinds = itertools.cycle(
        [
            ("mean", 0),
            ("var", 1),
            ("std", 0),
            ("min", 0),
            ("max", 0),
            *(("norm", p) for p in ORDERS),
        ]
    )
    for shape in SHAPES:
        x = LAYOUTS[layout](sample(rng, shape, dtype))
        for axes in axis_tuples(x.ndim):
            check("sum", x, axes)
            kind, parameter = next(kinds)
            check(kind, x, axes, parameter)


@pytest.mark.parametrize("dtype", REAL, ids=str)
def test_extremes_of_every_dtype(dtype, small_chunks):
    rng = np.random.default_rng(1)
    layouts = itertools.cycle(LAYOUTS.values())
    for shape in SHAPES * 2:
        x = next(layouts)(rng.choice(sample(rng, 40, dtype), shape))  # with many ties
        for axes in one_or_all(x.ndim):
            for kind in ("argmin", "argmax", "min", "max"):
                check(kind, x, axes)
        next(layouts)


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int64", "float32", "float64"])
def test_every_tail_length(dtype):
    rng = np.random.default_rng(2)
    for length in [*range(1, 72), 127, 129, 257, 515]:
        x = guarded(sample(rng, (3, length), dtype))
        for kind in ("argmax", "var" if x.dtype.kind == "f" else "min"):
            check(kind, x[2], (0,))
            check(kind, x, (0,))
            check(kind, x, (1,))
        check("argmin", guarded(sample(rng, (length + 2, length % 42 + 1), dtype)), (1,))


@pytest.mark.parametrize("layout", ["row-major", "column-major", "reversed", "padded"])
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_first_nan_and_first_of_equals(dtype, layout, small_chunks):
    rng = np.random.default_rng(3)
    for shape in SHAPES[:6]:
        zeros = rng.choice([0.0, -0.0], shape)
        with_nans = rng.choice(
            [np.nan, -np.nan, np.inf, -np.inf], shape, p=[0.01, 0.01, 0.49, 0.49]
        )
        for values in (zeros, with_nans, np.full(shape, -np.inf)):
            x = LAYOUTS[layout](values.astype(dtype))
            for axes in one_or_all(x.ndim):
                for kind in ("argmin", "argmax", "max"):
                    check(kind, x, axes)


@pytest.mark.parametrize("layout", ["row-major", "column-major"])
def test_searches_among_bools_stop_at_the_right_place(layout, small_chunks):
    for places in ([], [(0, 0)], [(89, 0), (3, 95)], [(89, 99)]):
        x = np.zeros((90, 100), np.uint8)
        for place in places:
            x[place] = 2
        for flags in (x.view(bool), x == 0):
            for kind in ("argmax", "argmin", "any", "all"):
                assert reduce(kind, LAYOUTS[layout](flags)) == getattr(np, kind)(flags != 0)


@pytest.mark.parametrize("source", REAL, ids=str)
def test_sums_and_products_cast_first(source, small_chunks):
    x = np.random.default_rng(4).uniform(0, 100, (37, 50)).astype(source)
    for dtype, axes in itertools.product(["int8", "int64", "uint64", bool], axis_tuples(2)):
        assert_array_equal(reduce("sum", x, axes, dtype=dtype), x.sum(axes, dtype))
        assert_array_equal(reduce("prod", x, axes, dtype=dtype), x.prod(axes, dtype))
    for axes in axis_tuples(2):
        check("all", x, axes)
        check("any", x, axes)
        assert_allclose(reduce("mean", x, axes, dtype=float64), x.mean(axes, float64), 1e-14)


def test_products_run_in_order(small_chunks):
    x = np.full(5000, 1e200)
    x[0] = 0
    assert reduce("prod", x) == 0
    for axes in axis_tuples(2):
        check("prod", 1 + sample(np.random.default_rng(5), (90, 70), float64) / 50, axes)


@pytest.mark.parametrize("layout", ["row-major", "column-major", "every third"])
@pytest.mark.parametrize("dtype", FLOATING[2:], ids=str)
def test_complex(dtype, layout):
    x = LAYOUTS[layout](sample(np.random.default_rng(6), (21, 50), dtype))
    for axes in axis_tuples(2):
        for kind in ("sum", "mean", "var", "std", "all", "any"):
            check(kind, x, axes)
        for order in ORDERS:
            check("norm", x, axes, order)
    check("prod", x, (0,))
    assert_allclose(reduce("sum", x.real, dtype=dtype), x.real.sum(dtype=complex), 1e-6)


def test_nothing_to_reduce():
    x = np.zeros((0, 2))
    for kind, want in {"sum": 0, "prod": 1, "all": True, "any": False, "var": np.nan}.items():
        assert_array_equal(reduce(kind, x, (0,)), [want, want])
    assert reduce("norm", x, None, 2) == 0
    assert reduce("argmax", x, (1,)).shape == (0,)
    assert np.isnan(reduce("var", np.array([1.0, 2.0]), None, 2))
    assert reduce("norm", np.array(-3.0), (), 3) == 3
    assert reduce("norm", np.array([-3.0, 4.0]), (), 2).tolist() == [3, 4]


@pytest.mark.parametrize("dtype", FLOATING, ids=str)
@pytest.mark.parametrize("order", [2, 3, -2])
def test_norms_neither_overflow_nor_underflow(dtype, order, small_chunks):
    power = 100 if real_of(dtype) == float32 else 700
    x = sample(np.random.default_rng(7), (300, 18), dtype)
    scales = np.resize([2.0**power, 1, 2.0**-power], 18).astype(real_of(dtype))
    want = expected("norm", x, (0,), order) * scales
    for layout in ("row-major", "column-major"):
        got = reduce("norm", LAYOUTS[layout](x * scales), (0,), order)
        assert_allclose(got, want, 20 * np.finfo(dtype).eps)


def test_norms_merge_tiles_of_any_size(small_chunks):
    for first, second in itertools.permutations([0, 2.0**-700, 1, 2.0**452, 2.0**445, 2.0**700], 2):
        x = np.repeat([first, second], 1024).astype(float)
        assert_allclose(reduce("norm", x, None, 2), 32 * math.hypot(first, second), 1e-15)
    x = np.array([2.0**-600, 2.0**600])
    assert_allclose(reduce("norm", x, None, 1 / 256), (x ** (1 / 256)).sum() ** 256, 1e-12)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_special_values(dtype, small_chunks):
    for special, rest in itertools.product([np.inf, -np.inf, np.nan, 0], [0, 1]):
        x = np.full((1500, 2), rest, dtype)
        x[0, 0] = x[-1, 1] = special
        with np.errstate(all="ignore"):
            for order in ORDERS:
                check("norm", x, (0,), order)
            for kind in ("sum", "var"):
                assert_allclose(reduce(kind, x, (0,)), expected(kind, x, (0,)), 2e-7)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("shape", [(200_000, 1), (60_000, 2), (8000, 16)], ids=str)
def test_sums_do_not_drift(dtype, shape):
    x = np.full(shape, 0.1, dtype)
    want = math.fsum(x[:, 0].tolist())
    assert_allclose(reduce("sum", x, (0,)), want, 6e-8 if dtype == float32 else 1e-14)


@pytest.mark.parametrize("layout", ["row-major", "column-major"])
def test_variance_with_a_large_mean(layout, small_chunks):
    steps = np.random.default_rng(8).integers(-50, 50, (2000, 17)).astype(float)
    steps[0] = 10_000
    assert_allclose(reduce("var", LAYOUTS[layout](steps + 2.0**50), (0,)), steps.var(0), 1e-13)
    assert (reduce("std", LAYOUTS[layout](np.full((2000, 17), 0.1)), (0,)) == 0).all()
    assert reduce("var", np.resize([1e200, -3e200, 7e199], 3000)) == np.inf


@pytest.mark.parametrize("layout", ["row-major", "column-major"])
@pytest.mark.parametrize("length", [3, 600])
def test_deviations_over_the_whole_range(layout, length, small_chunks):
    """Each column changes its scale part of the way down."""
    exponents = [-1060, -700, -455, -350, 0, 400, 448, 700, 1020]
    first, second = np.array(list(itertools.product(exponents, repeat=2))).T
    powers = np.where(np.arange(length)[:, None] < length // 3, first, second)
    top = np.maximum(first, second)
    noise = np.random.default_rng(9).uniform(-1, 1, powers.shape)
    for values in (noise, 3 + noise, np.ones_like(noise)):
        x = np.ldexp(values, powers)
        unit = np.ldexp(x, -top)
        with np.errstate(over="ignore"):
            wanted = {"std": np.ldexp(unit.std(0), top), "var": np.ldexp(unit.var(0), 2 * top)}
        for kind, want in wanted.items():
            assert_allclose(reduce(kind, LAYOUTS[layout](x), (0,)), want, 1e-13, 1e-323)
    for value in (1e-300, 1e200, 1.7e308):
        assert (reduce("var", LAYOUTS[layout](np.full((length, 5), value)), (0,)) == 0).all()


def squared_difference(a, b):
    dtype = a.dtype
    steps = (
        Step("input", dtype, (0,)),
        Step("input", dtype, (1,)),
        Step("subtract", dtype, (0, 1)),
        Step("constant", dtype, (0,)),
        Step("add", dtype, (2, 3)),
        Step("square", dtype, (4,)),
    )
    half = dtype.type(0.5)
    program = Program(steps, (a, b), (half,), np.broadcast_shapes(a.shape, b.shape))
    return program, np.square(a - b + half)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize(
    "shapes",
    [
        [(30, 1, 3), (1, 64, 3)],
        [(9, 1, 16), (1, 21, 16)],
        [(11, 1100), (11, 1)],
        [(19, 450), (450,)],
        [(500, 5), (5,)],
        [(50, 1), (1, 60)],
    ],
    ids=str,
)
def test_closes_a_program(shapes, dtype):
    rng = np.random.default_rng(9)
    for layout in (LAYOUTS["row-major"], LAYOUTS["column-major"]):
        program, values = squared_difference(*(layout(sample(rng, s, dtype)) for s in shapes))
        for axes in one_or_all(values.ndim):
            for kind in ("sum", "argmin", "var"):
                check(kind, values, axes, operand=program)


def test_broadcast_input():
    x = np.broadcast_to(np.arange(5.0)[:, None], (400, 5, 37))
    for axes in one_or_all(3):
        check("sum", x, axes)
        check("argmax", x, axes)
        assert_allclose(normalize(x + 0j, axes, 1, 1), normalize(x, axes, 1, 1))


@pytest.mark.parametrize("shape", [(9000,), (700, 20), (20, 700), (4000, 3)], ids=str)
def test_the_same_bits_at_any_thread_count(shape, small_chunks):
    x = sample(np.random.default_rng(10), shape, float64)
    for axes in axis_tuples(x.ndim):
        results = set()
        for count in (1, 2, 5):
            with thread_count(count):
                arrays = [reduce(kind, x, axes, 2) for kind in ("sum", "var", "norm")]
                results.add(b"".join(a.tobytes() for a in [*arrays, normalize(x, axes, 2, 0)]))
        assert len(results) == 1
        check("var", x, axes)


@pytest.mark.parametrize("dtype", FLOATING, ids=str)
def test_normalize(dtype, small_chunks):
    rng = np.random.default_rng(11)
    layouts, orders = itertools.cycle(LAYOUTS.values()), itertools.cycle([2, *ORDERS])
    for shape in SHAPES:
        for axes in axis_tuples(len(shape)):
            x, order = next(layouts)(sample(rng, shape, dtype)), next(orders)
            norms = np.expand_dims(expected("norm", x, axes, order), axes)
            got = normalize(x, axes, order, 0.25)
            assert got.dtype == dtype
            tolerance = 4e-7 if real_of(dtype) == float32 else 1e-13
            assert_allclose(got, x / np.maximum(norms, 0.25), tolerance)


def test_normalize_of_zeros_and_nans():
    x = np.array([[0, 0], [3, 4], [np.nan, 1]])
    assert_array_equal(normalize(x, (1,), 2, 1e-12), [[0, 0], [0.6, 0.8], [np.nan] * 2])


@pytest.mark.native
def test_a_program_is_not_stored():
    program, values = squared_difference(np.ones((1000, 1)), np.ones((1, 1000)))
    tracemalloc.start()
    try:
        assert reduce("sum", program) == 250_000
        assert tracemalloc.get_traced_memory()[1] < values.nbytes / 20
    finally:
        tracemalloc.stop()


@pytest.mark.native
def test_positions_and_offsets_past_32_bits():
    x = np.zeros(2**31 + 100, np.int8)  # untouched pages take no memory
    x[-3] = 1
    assert reduce("argmax", x) == x.size - 3
    assert reduce("argmax", x[: x.size // 4 * 4].reshape(4, -1)[:, -50:], (0,))[-3] == 3


@pytest.mark.parametrize("dtype", [np.dtype("int8"), float32, float64], ids=str)
@pytest.mark.parametrize("length", [25, 64, 257, 1100, 4096, 20000])
def test_a_search_finds_the_first_of_two_in_any_blocks(dtype, length):
    positions = np.sort(np.random.default_rng(length).integers(length, size=(12, 2)))
    positions[:2] = [[0, length - 1], [length - 1, length - 1]]
    for kind, value in [("argmax", 9), ("argmin", -9), *[("argmin", np.nan)] * (dtype.kind == "f")]:
        x = np.zeros((len(positions), length), dtype)
        np.put_along_axis(x, positions, value, axis=1)
        assert_array_equal(reduce(kind, x, (1,)), positions[:, 0])
