"""matmul and gemm as they are called, and the strategies that each kind of device chooses."""

import dataclasses
import types

import numpy as np
import pytest
from matmul_checks import Placed, check, numbers, operands, types_named

from arrayarm._cl.loops import row_major_strides
from arrayarm._cl.matmul import choose, defaults, forget_plans, gemm, matmul, tuned
from arrayarm._cl.matmul.problem import Types, describe
from arrayarm._cl.matmul.registers import Native
from arrayarm._cl.matmul.sliced import LEAST_DEPTH, Sliced
from arrayarm._cl.matmul.tiled import Tiled
from arrayarm._cl.runtime import DeviceInfo
from arrayarm._core import dtypes
from arrayarm._core.view import View

BOARD = DeviceInfo(
    "Mali-G610", "ARM", "1", "mali", True, False, 64, 16 << 10, 1 << 28, 4, True, 1 << 31
)
CARD = DeviceInfo(
    "H100", "NVIDIA", "1", "nvidia", True, True, 1024, 48 << 10, 1 << 34, 132, False, 1 << 36
)
HALVES, BYTES = "float16 float16 float16", "int8 uint8 int32"
KHR = "cl_khr_integer_dot_product"


@pytest.fixture
def rt(opencl):
    return opencl._backend.runtime


@pytest.fixture(autouse=True)
def untuned(monkeypatch):
    monkeypatch.setattr(tuned, "load", lambda info: [])
    forget_plans()
    yield
    forget_plans()


def product(rt, a, b):
    return rt.download(matmul(rt, rt.upload(a), rt.upload(b)))


@pytest.mark.parametrize("dtype", dtypes.STANDARD[1:], ids=str)
def test_small_products_of_every_dtype_and_layout(rt, dtype):
    for layouts in [("C", "F", "strided"), ("strided", "offset", "F"), ("padded", "C", "C")]:
        for sizes in [(5, 7, 3), (1, 6, 4), (6, 1, 4), (1, 1, 9), (3, 4, 1), (3, 4, 0)]:
            pair = operands(*sizes, dtype, ((2, 1), (3,)))
            plan = check(rt, None, *pair, layouts, alpha=-3, beta=2)
            assert [launch.detail for launch in plan.launches] == ["direct"]
            check(rt, None, *pair, layouts)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((0, 3), (3, 2)),
        ((2, 0), (0, 3)),
        ((0, 2, 3), (1, 3, 2)),
        ((4, 2, 3), (3, 5)),
        ((2, 3), (4, 3, 1)),
        ((4, 3, 1, 5), (3, 5, 2)),
        ((2, 1, 3, 1, 2, 4, 3), (3, 1, 2, 1, 3, 2)),
        ((2, 3, 700), (700, 2)),
    ],
)
def test_shapes(rt, left, right):
    a, b = numbers(left, "float32"), numbers(right, "float32")
    np.testing.assert_array_equal(product(rt, a, b), a @ b, strict=True)


def test_operands_that_repeat_an_element(rt):
    a, b = operands(1, 5, 1)
    left, right = rt.upload(a).broadcast((3, 4, 6)), rt.upload(b).broadcast((6, 5))
    expected = np.broadcast_to(6 * a * b, (3, 4, 5))
    np.testing.assert_array_equal(rt.download(matmul(rt, left, right)), expected)


def test_one_plan_serves_each_offset_of_a_matrix_updated_in_place(rt, monkeypatch):
    x = numbers((12, 12), "float32")
    placed, expected, plans = Placed(rt, x), x.copy(), []
    make_plan = choose.make_plan
    monkeypatch.setattr(
        "arrayarm._cl.matmul.make_plan", lambda *args: plans.append(args) or make_plan(*args)
    )
    for top in (4, 8):
        rows, near, far = slice(top, top + 4), slice(4), slice(4, None)
        keys = (rows, near), (near, far), (rows, far)
        gemm(rt, *map(placed.view.index, keys), alpha=-1, beta=1)
        expected[keys[2]] -= x[keys[0]] @ x[keys[1]]
    placed.assert_holds(expected)
    assert len(plans) == 1


@pytest.mark.parametrize(
    ("sizes", "stacks", "layouts"),
    [
        ((151, 131, 127), ((), ()), "C C C"),
        ((18, 18, 7001), ((), ()), "C C C"),
        ((1501, 1, 1403), ((), ()), "C C C"),
        ((1, 1501, 1403), ((), ()), "C C C"),
        ((6, 6, 6), ((10_000,), (10_000,)), "C F C"),
    ],
    ids=["square", "deep", "rows", "columns", "stacked"],
)
def test_this_device_builds_its_first_choice(rt, sizes, stacks, layouts):
    plan = check(rt, None, *operands(*sizes, stacks=stacks), layouts.split())
    assert "direct" not in [launch.detail for launch in plan.launches]
    assert not choose._failed


@pytest.mark.parametrize("length", [200_000, 6_000_000])
def test_dot_products_do_not_drift(rt, length):
    a, b = np.full((1, length), 0.1, np.float32), np.ones((length, 1), np.float32)
    # Added in one chain, these sums would be out by 2e-3 and 4e-2.
    np.testing.assert_allclose(product(rt, a, b), length * np.float64(a[0, 0]), rtol=4e-6)


def test_a_strategy_that_does_not_build_gives_way_to_the_next(rt, monkeypatch):
    builds = []

    class Broken(Tiled):
        def source(self, rt, p):
            builds.append(p)
            return "not OpenCL C"

    choices = [
        choose.Choice(Broken(16, 32, 8, 4, 4), 1),
        choose.Choice(Native(3, 4, 2, 2, 2, 2), 1),
    ]
    monkeypatch.setattr(choose, "ranked", lambda rt, p: choices)
    monkeypatch.setattr(choose, "_failed", set())
    for m in (9, 10):
        assert check(rt, None, *operands(m, 8, 7)).launches[0].detail.startswith("native")
    assert len(builds) == 1


class Described:
    """As much of a runtime as choosing needs."""

    def __init__(self, info, capability=9, vector_width=8, offers="", **changes):
        self.info = dataclasses.replace(info, **changes)
        self.max_bytes = info.max_alloc
        self.device = types.SimpleNamespace(
            extensions=f"cl_nv_device_attribute_query {offers}",
            compute_capability_major_nv=capability,
            compute_capability_minor_nv=0,
            native_vector_width_float=vector_width,
        )


def first_choice(device, m, n, k, stack=(), dtype="float32"):
    shapes = (*stack, m, k), (*stack, k, n), (*stack, m, n)
    typed = types_named(dtype) if " " in dtype else Types.of(np.dtype(dtype))
    views = (
        View(None, *pair, row_major_strides(pair[1])) for pair in zip(typed, shapes, strict=True)
    )
    return next(choose.ranked(device, describe(*views)))


@pytest.mark.parametrize(
    ("described", "sizes", "name"),
    [
        (Described(CARD), (3000, 3000, 3000), "sliced"),
        (Described(CARD), (3000, 3000, 300), "tiled"),
        (Described(CARD), (3000, 3000, 3000, (), "int32"), "tiled"),
        (Described(CARD, capability=8), (3000, 3000, 3000), "tiled"),
        (Described(CARD, capability=10), (3000, 3000, 3000), "tiled"),
        (Described(CARD, driver="PoCL 6.0"), (3000, 3000, 3000), "tiled"),
        (Described(CARD), (3000, 3000, 3000, (), "float64"), "tiled_mma"),
        (Described(CARD, capability=7), (3000, 3000, 3000, (), "float64"), "tiled"),
        (Described(CARD), (5000, 1, 5000), "rows"),
        (Described(CARD), (1, 5000, 5000), "columns"),
        (Described(CARD), (1, 1, 5000, (5000,)), "rows"),
        (Described(CARD), (5, 5, 5, (100_000,)), "stacked"),
        (Described(CARD), (1_000_000, 3, 3), "stacked"),
        (Described(BOARD), (900, 900, 900), "reshaped_right"),
        (Described(BOARD, name="Mali-G76 r0p0"), (900, 900, 900), "reshaped"),
        (Described(BOARD, name="Mali-G710"), (900, 900, 900), "reshaped_right"),
        (Described(BOARD, family="adreno"), (900, 900, 900), "reshaped_right"),
        (Described(BOARD, family="cpu"), (2000, 2000, 2000), "reshaped"),
        (Described(CARD), (4096, 4096, 4096, (), HALVES), "tiled_teams"),
        (Described(CARD), (3001, 3001, 3001, (), HALVES), "tiled_teams"),
        (Described(CARD), (3000, 3000, 3000, (), BYTES), "tiled_tensor"),
        (Described(CARD), (32, 32, 32, (9000,), HALVES), "tiled_tensor"),
        (Described(CARD, capability=10), (4096, 4096, 4096, (), HALVES), "tiled_tensor"),
        (Described(CARD, capability=8), (1000, 1000, 1000, (), BYTES), "tiled_tensor"),
        (Described(CARD), (3000, 3000, 3000, (), "float16 bfloat16 float32"), "tiled"),
        (Described(CARD), (3000, 3000, 3000, (), "float16 float32 float32"), "tiled"),
        (Described(CARD), (3000, 3000, 3000, (), "int8"), "tiled"),
        (Described(CARD, capability=7), (3000, 3000, 3000, (), HALVES), "tiled"),
        (Described(CARD, driver="PoCL 6.0"), (3000, 3000, 3000, (), BYTES), "tiled"),
        (Described(CARD, family="other"), (3000, 3000, 3000, (), BYTES), "tiled"),
        (Described(CARD, family="other", offers=KHR), (3000, 3000, 3000, (), BYTES), "tiled_dots"),
        (Described(CARD, family="other", offers=KHR), (3000, 3000, 3000, (), "int32"), "tiled"),
        # Packing would move more than the product itself does.
        (Described(BOARD), (4, 3000, 3000), "native"),
        (Described(BOARD, family="cpu"), (24, 32, 200_000), "native"),
    ],
)
def test_choice_by_device_and_shape(described, sizes, name):
    assert first_choice(described, *sizes).strategy.name == name


def test_tensor_cores_add_only_so_many_terms_of_a_16_bit_result():
    assert first_choice(Described(CARD), 4096, 4096, 8192, dtype=HALVES).splits == 1
    assert first_choice(Described(CARD), 4096, 4096, 8200, dtype=HALVES).splits >= 2


def test_large_products_take_the_largest_tiles():
    for dtype in (HALVES, "bfloat16 bfloat16 float32"):
        strategy = first_choice(Described(CARD), 6000, 4000, 5000, dtype=dtype).strategy
        assert (strategy.tile_m, strategy.tile_n) == (128, 256)


def test_tiny_matrices_in_a_stack_of_two_axes_get_no_tiles():
    shapes = (900, 1, 4, 4), (1, 900, 4, 4), (900, 900, 4, 4)
    views = (View(None, dtypes.float32, shape, row_major_strides(shape)) for shape in shapes)
    assert not list(choose.ranked(Described(CARD), describe(*views)))


def test_tuning_does_not_spread_slices_to_shallower_products(monkeypatch):
    result = tuned.Result("float32", (4096, 4096, 4096), Sliced(band=3))
    monkeypatch.setattr(tuned, "load", lambda info: [result])
    assert first_choice(Described(CARD), 3000, 3000, LEAST_DEPTH).strategy == result.strategy
    assert first_choice(Described(CARD), 3000, 3000, LEAST_DEPTH - 1).strategy.name == "tiled"


def test_a_mobile_gpu_takes_bytes_in_words_of_four():
    board = Described(BOARD, name="Mali-G76", offers="cl_arm_integer_dot_product_int8")
    assert first_choice(board, 900, 900, 900, dtype=BYTES).strategy.k0 % 4 == 0
    assert first_choice(board, 900, 900, 900, dtype="int32").strategy.k0 == 2


def test_only_products_with_few_tiles_are_split():
    card = Described(CARD)
    assert first_choice(card, 24, 24, 1_000_000).splits >= CARD.compute_units
    assert first_choice(card, 8192, 8192, 8192).splits == 1


@pytest.mark.parametrize(
    ("family", "info"),
    [
        (defaults.NVIDIA, CARD),
        (defaults.DESKTOP, CARD),
        *((each, BOARD) for each in (defaults.MALI, defaults.ADRENO)),
        *((each, BOARD) for each in (*defaults.MALI_MODELS.values(), *defaults.CPUS.values())),
    ],
)
def test_every_default_is_within_the_limits_of_its_family(family, info):
    narrow = map(types_named, (HALVES, BYTES, "bfloat16 float32 float32"))
    every = [*map(Types.of, dtypes.STANDARD[1:]), *narrow]
    for each in every:
        table = family.blocked[max(each.sums.itemsize, 4)]
        table += family.dot_products + family.byte_instructions if each.widens_bytes else ()
        others = family.matrix_vector, family.dot, family.columns, family.stacked
        for strategy in (*dict(table), *others, *family.narrow_reads.values()):
            assert choose.fits(Described(info), each, strategy), (strategy, each)
    for strategy, _ in family.matrix_instructions:
        fitting = {each.a.name for each in every if choose.fits(Described(info), each, strategy)}
        served = {"sliced": {"float32"}, "tiled_mma": {"float64"}}
        assert set() < fitting <= served.get(strategy.name, {"float16", "int8"})
