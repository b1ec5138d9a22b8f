"""Products that read 16-bit floats and bytes as they are stored, and sum in 32 bits."""

import functools

import numpy as np
import pytest
from matmul_checks import check, check_types, emulation, numbers, types_named

import arrayarm as xp
from arrayarm._cl.matmul import choose, dots
from arrayarm._cl.matmul.registers import Native, Reshaped, ReshapedRight
from arrayarm._cl.matmul.stacked import Stacked
from arrayarm._cl.matmul.strategy import Direct
from arrayarm._cl.matmul.tiled import Tiled, TiledDots
from arrayarm._cl.matmul.vector import Columns, Rows
from arrayarm._core.dtypes import float16, int8, int32, uint8

HALF, BRAIN = "float16 float16 float16", "bfloat16 bfloat16 bfloat16"
BOTH_HALVES = "bfloat16 float16 float32"
SIGNED, UNSIGNED = "int8 int8 int32", "uint8 uint8 int32"
MIXED, MIXED_BACK = "int8 uint8 int32", "uint8 int8 int32"

PACKING = Reshaped(5, 4, 4, 2, 2, h0=3, interleave_b=True, transpose_b=True, v0=2)
MALI_BYTES = ReshapedRight(2, 4, 16, 2, 4, h0=2, interleave_b=True, transpose_b=True)
TILED, TILED_DOTS = Tiled(16, 32, 8, 4, 4), TiledDots(16, 32, 4, 4, 4)
ROWS = Rows(group=16, lanes=8, vector_bytes=16, m0=2, unroll=2, aligned=True)
COLUMNS = Columns(group=16, lanes=16, vector_bytes=16, m0=1, unroll=2, aligned=True)
BROADCAST = (2, 1), (3,)


@pytest.fixture
def rt(opencl):
    return opencl._backend.runtime


def on_host(x):
    return np.asarray(x.to_device("cpu"))


@pytest.mark.parametrize(
    ("strategy", "names", "layouts"),
    [
        (Direct(), BRAIN, "strided F offset"),
        (Native(3, 8, 1, 2, 2), HALF, "C C C"),
        (Native(3, 4, 2, 2, 2), "float32 bfloat16 float32", "F F strided"),
        (Native(3, 8, 1, 2, 2), MIXED_BACK, "C C C"),
        (Native(2, 4, 4, 2, 2), SIGNED, "offset F C"),
        (Native(2, 4, 4, 2, 2), UNSIGNED, "strided C strided"),
        (MALI_BYTES, MIXED, "C C C"),
        (PACKING, BOTH_HALVES, "C strided padded"),
        (PACKING, BRAIN, "F F C"),
        (TILED, HALF, "C C C"),
        (TILED, "bfloat16 float32 float32", "F offset strided"),
        (TILED, MIXED, "strided F C"),
        (TILED_DOTS, SIGNED, "offset strided offset"),
        (TILED_DOTS, MIXED_BACK, "C C C"),
        (TILED_DOTS, UNSIGNED, "F F padded"),
    ],
    ids=str,
)
def test_ragged_products(rt, strategy, names, layouts):
    check_types(rt, strategy, names, (52, 36, 20), layouts)
    check_types(rt, strategy, names, (12, 8, 76), layouts, BROADCAST, splits=3, alpha=-2, beta=3)
    if strategy not in (TILED, TILED_DOTS) or "offset" in layouts:  # or it would be a new program
        check_types(rt, strategy, names, (17, 9, 35), layouts, alpha=2, beta=-1)


@pytest.mark.parametrize(
    ("strategy", "names", "layouts", "multiple"),
    [
        (ROWS, HALF, "C F C", 8),
        (ROWS, MIXED, "C F C", 16),
        (ROWS, SIGNED, "padded F strided", 4),
        (ROWS, "float16 float32 float32", "C F C", 8),
        (ROWS, UNSIGNED, "strided offset C", 1),
        (Rows(4, 1, 32, m0=2, unroll=2), MIXED_BACK, "offset offset C", 1),
        (Rows(16, 4, 16, m0=2, unroll=1), SIGNED, "offset offset C", 1),
        (COLUMNS, BRAIN, "F strided C", 8),
        (COLUMNS, MIXED, "F C C", 16),
        (Columns(4, 1, 32, m0=2, unroll=1), HALF, "F C offset", 1),
    ],
    ids=str,
)
def test_one_column(rt, strategy, names, layouts, multiple):
    for m, k in [(19, 3), (37, 131), (17, 301)]:
        check_types(rt, strategy, names, (m * multiple, 1, k * multiple), layouts)
    sizes, stacks = (17 * multiple, 1, 75 * multiple), ((2, 3), (2, 3))
    check_types(rt, strategy, names, sizes, layouts, stacks, splits=3, alpha=2, beta=3)


@pytest.mark.parametrize(
    ("staged", "names", "sizes", "layouts"),
    [
        (True, BOTH_HALVES, (3, 6, 5), "F strided padded"),
        (True, HALF, (4, 4, 4), "C C C"),
        (True, MIXED, (4, 4, 4), "C C C"),
        (False, MIXED_BACK, (3, 6, 5), "F strided padded"),
        (False, BRAIN, (4, 4, 4), "C C C"),
    ],
    ids=str,
)
def test_stacks_of_small_products(rt, staged, names, sizes, layouts):
    check_types(rt, Stacked(16, 64, staged), names, sizes, layouts, ((37,), (37,)), beta=2)


@pytest.mark.parametrize("sizes", [(6, 7, 300), (40, 30, 90)], ids=["deep", "wide"])
def test_a_product_in_pieces_is_rounded_once(rt, monkeypatch, sizes):
    monkeypatch.setattr(choose, "SCRATCH_BYTES", 1600)
    for splits in (1, 2):
        plan = check_types(rt, PACKING, BRAIN, sizes, "F F C", splits=splits, alpha=2, beta=3)
        assert len(plan.launches) > 4
        assert max(plan.scratch.values()) <= 1600


def test_operands_are_packed_as_they_are_stored(rt):
    assert check_types(rt, MALI_BYTES, MIXED, (8, 64, 32)).scratch == {"b": 64 * 32}


def test_sums_of_bytes_wrap_as_int32_does(rt):
    a, b = np.full((2, 70_000), -128, int8), np.full((70_000, 4), 255, uint8)
    check(rt, MALI_BYTES, a, b, result=int32)


def test_every_float16_is_read_exactly(rt):
    values = np.arange(1 << 16, dtype=np.uint16).view(float16)
    one, strategy = np.ones((1, 1), float16), Native(3, 8, 1, 2, 2)
    check(rt, strategy, np.ones((2, 1), float16), values[None])  # in vectors
    check(rt, strategy, values[:, None], one.repeat(8, axis=1))  # singly


@pytest.mark.parametrize("names", [HALF, BRAIN, MIXED, "float16 float32 float32"])
@pytest.mark.parametrize(
    ("left", "right"),
    [((5, 70), (70,)), ((70,), (70, 5)), ((2, 5, 7), (7, 3)), ((150, 130), (130, 140))],
    ids=["small", "small row", "direct", "blocked"],
)
def test_matmul_makes_no_converted_copy(opencl, names, left, right):
    types = types_named(names)
    a, b = numbers(left, types.a), numbers(right, types.b, seed=1)
    x, y = (xp.asarray(host, device=opencl) for host in (a, b))
    with xp.profile() as profile:
        product = xp.matmul(x, y, dtype=types.c)
    assert all(
        event.name.startswith("matmul") for event in profile.events if event.kind == "kernel"
    )
    expected = (a.astype(types.sums) @ b.astype(types.sums)).astype(types.c)
    np.testing.assert_array_equal(on_host(product), expected, strict=True)


@pytest.mark.parametrize("right", [(9,), (9, 3)], ids=["small", "planned"])
def test_one_layout_with_two_results(opencl, right):
    a, b = numbers((5, 9), int8), numbers(right, int8)
    x, y = (xp.asarray(host, device=opencl) for host in (a, b))
    for dtype in (int8, int32, int8):
        expected = a.astype(dtype) @ b.astype(dtype)
        np.testing.assert_array_equal(on_host(xp.matmul(x, y, dtype=dtype)), expected, strict=True)


@pytest.fixture
def offer(monkeypatch):
    """Make the device list some extensions, whose functions a source stands in for."""

    def install(extensions, source):
        function = dots._function
        monkeypatch.setattr(dots, "offered", lambda rt: extensions)
        monkeypatch.setattr(dots, "_function", lambda *args: source + function(*args))
        monkeypatch.setattr(dots, "_best", functools.cache(dots._best.__wrapped__))

    return install


@pytest.mark.parametrize("names", [SIGNED, UNSIGNED, MIXED, MIXED_BACK])
@pytest.mark.parametrize("extension", dots.EXTENSIONS)
def test_each_dot_product_extension_passes_its_trial(rt, offer, extension, names):
    offer([extension], emulation("dots"))
    assert f"#define USES_{extension} 1" in dots.source(rt, types_named(names), True)


@pytest.mark.parametrize("body", ["no_such_function(a, b)", "0"], ids=["missing", "wrong"])
def test_a_faulty_extension_gives_way(rt, offer, body):
    offer(["cl_khr_integer_dot_product"], f"#define dot_4x8packed_ss_int(a, b) {body}\n")
    check_types(rt, Native(2, 4, 4, 2, 2), SIGNED, (5, 9, 11))


@pytest.mark.oclgrind
@pytest.mark.parametrize(
    ("strategy", "names", "sizes", "layouts"),
    [
        (PACKING, BRAIN, (7, 5, 9), "F F C"),
        (MALI_BYTES, MIXED, (3, 5, 37), "C C C"),
        (TILED, HALF, (20, 4, 20), "C C C"),
        (TILED_DOTS, MIXED_BACK, (20, 4, 36), "C C C"),
        (ROWS, MIXED, (3, 1, 272), "C F C"),
    ],
    ids=lambda each: getattr(each, "name", ""),
)
def test_tiny_split_products(rt, strategy, names, sizes, layouts):
    check_types(rt, strategy, names, sizes, layouts, splits=2)
