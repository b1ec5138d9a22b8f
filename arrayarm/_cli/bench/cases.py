"""What is measured."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..._core.protocol import HostArray, Shape
from . import checks, programs
from .checks import Compute, Reference, sampled
from .everyday.calls import AT_EVERY_SIZE, AT_THE_SMALLEST_SIZE, Call

EVERYDAY, NARROW = "everyday", "narrow"
GROUPS = ("matmul", "reduce", "programs", "overhead", EVERYDAY, "other", NARROW, "sklearn", "pool")
ELEMENTS = 1 << 24
GPU_FACTOR = 16
# Products up to this size are timed in runs of many calls, since one is too short for the clock.
BATCHED_UP_TO = 128
# Of the everyday group's matrices. Its vectors have as many elements.
SMALLEST_SIDE, LARGER_SIDES = 8, (100, 300, 2000)


class Settings(NamedTuple):
    device: str
    is_gpu: bool
    fp64: bool
    scale: float


@dataclass(frozen=True)
class Case:
    group: str
    label: str
    compute: Compute
    shapes: tuple[Shape, ...]
    reference: Reference = checks.whole
    dtype: str = "float32"
    flops: int = 0
    batched: bool = False
    """Whether to wait only after a run of calls."""
    transposed: tuple[bool, bool] | None = None
    """Set for a plain product of two matrices, which a BLAS can run."""
    prepare: Callable[[HostArray], HostArray] | None = None
    """Makes the first input out of random numbers."""

    @property
    def name(self) -> str:
        return f"{self.label} {self.dtype}"


@dataclass(frozen=True)
class EverydayCase:
    call: Call
    side: int
    dtype: str
    group = EVERYDAY

    @property
    def elements(self) -> int:
        return self.side * self.side

    @property
    def is_smallest(self) -> bool:
        return self.side == SMALLEST_SIDE

    @property
    def name(self) -> str:
        return f"{self.call.source} on {self.elements:,} {self.dtype}"


AnyCase: TypeAlias = Case | EverydayCase


def all_cases(settings: Settings) -> list[AnyCase]:
    factor = settings.scale * (GPU_FACTOR if settings.is_gpu else 1)
    widest = "float64" if settings.fp64 else "float32"
    cases: list[AnyCase] = [
        *_matmul(factor, settings.scale),
        *_reduce(factor),
        *_programs(factor),
        *_overhead(),
        *_everyday(settings.scale, widest),
        *_other(factor),
        *_narrow(factor),
        *_sklearn(settings.scale, widest),
        _square(_side(2048, settings.scale), group="pool"),
    ]
    unique = {(case.group, case.name): case for case in cases}
    return [case for case in unique.values() if settings.fp64 or case.dtype != "float64"]


def _length(base: int, factor: float) -> int:
    return max(round(base * factor), 16)


def _side(base: int, factor: float) -> int:
    return _length(base, math.sqrt(factor))


def _product(
    m: int,
    k: int,
    n: int,
    *,
    kind: str = "",
    dtype: str = "float32",
    transposed: tuple[bool, bool] = (False, False),
    group: str = "matmul",
) -> Case:
    left, right = transposed

    def compute(xp: Any, a: Any, b: Any) -> Any:
        return (a.T if left else a) @ (b.T if right else b)

    return Case(
        group,
        f"{kind} {m}x{k}x{n}".strip(),
        compute,
        ((k, m) if left else (m, k), (n, k) if right else (k, n)),
        checks.product(left, right),
        dtype,
        flops=2 * m * k * n,
        batched=max(m, k, n) <= BATCHED_UP_TO,
        transposed=transposed,
    )


def _square(size: int, **options: Any) -> Case:
    return _product(size, size, size, **options)


def _multiply(xp: Any, a: Any, b: Any) -> Any:
    return a @ b


def _matmul(factor: float, scale: float) -> Iterator[Case]:
    for size in (64, 128, 256, 512, 1024, 2048, 4096):
        yield _square(_side(size, scale))
    side = _side(1024, factor)
    yield _square(side)
    yield _square(side, dtype="float64")
    yield _square(side, kind="a.T @ b", transposed=(True, False))
    yield _square(side, kind="a @ b.T", transposed=(False, True))
    yield _product(*(_side(size, factor) | 1 for size in (501, 703, 397)))
    count = _length(50_000, factor)
    yield _product(count, 64, 16, kind="tall")
    yield _product(32, 2 * count, 32, kind="deep")
    for n in (4, 8):
        shapes = ((count, n, n),) * 2
        label = f"{count} stacked {n}x{n}"
        yield Case("matmul", label, _multiply, shapes, sampled(0, 0), flops=2 * count * n**3)
    n = _side(4096, factor)
    of_vectors = partial(Case, "matmul", compute=_multiply, flops=2 * n * n)
    yield of_vectors(f"matrix-vector {n}x{n}", shapes=((n, n), (n,)), reference=sampled(0, None))
    yield of_vectors(f"vector-matrix {n}x{n}", shapes=((n,), (n, n)), reference=sampled(None, 1))
    rows = _length(20_000, factor)
    label = f"x.T @ x {rows}x256"
    yield Case("matmul", label, lambda xp, x: x.T @ x, ((rows, 256),), checks.product(True))


def _arg_reduction(name: str, axis: int | None, xp: Any, x: Any) -> Any:
    return getattr(xp, name)(x, axis=axis)


def _norm(order: float, axis: int | None, xp: Any, x: Any) -> Any:
    return xp.linalg.vector_norm(x, axis=axis, ord=order)


def _full(size: int, xp: Any, like: Any) -> Any:
    return xp.full((size,), 2.5, dtype=like.dtype, device=like.device)


def _reduce(factor: float) -> Iterator[Case]:
    side = _side(math.isqrt(ELEMENTS), factor)
    size = side * side
    layouts: list[tuple[str, Shape, int | None]] = [
        ("flat", (size,), None),
        ("rows", (side, side), 1),
        ("columns", (side, side), 0),
        ("rows of 3", (size // 3, 3), 1),
        ("rows of 16", (size // 16, 16), 1),
    ]
    for dtype in ("float32", "float64"):
        case = partial(Case, "reduce", dtype=dtype)
        for layout, shape, axis in layouts:
            check = checks.unwidened if axis is None else sampled(1 - axis)
            for name in ("argmax", "argmin"):
                yield case(f"{name} {layout}", partial(_arg_reduction, name, axis), (shape,), check)
            check = checks.norm_of_norms if axis is None else check
            for order in (2, 1, math.inf):
                yield case(f"norm {order} {layout}", partial(_norm, order, axis), (shape,), check)
        yield case("normalize rows", programs.normalize, ((side, side),), sampled(0))
        yield case("normalize rows of 16", programs.normalize, ((size // 16, 16),), sampled(0))
        yield case("full", partial(_full, size), ((1,),), checks.constant(2.5))


def _programs(factor: float) -> Iterator[Case]:
    side = _side(math.isqrt(ELEMENTS), factor)
    square = ((side, side),)
    case = partial(Case, "programs")
    yield case("exp(-x*x/2)*x + 1", programs.chain, square, sampled(0))
    yield case("row softmax", programs.softmax, square, sampled(0))
    yield case("column standardising", programs.standardise, square, sampled(1, result_axis=1))
    yield case("five-point stencil", programs.stencil, square, checks.last_rows)
    # In each form, the largest intermediate has as many elements as the square.
    for form, compute, points in [
        ("differences", programs.nearest_by_differences, side * side // (64 * 16)),
        ("matmul", programs.nearest_by_matmul, side * side // 64),
    ]:
        shapes = ((max(points, 1), 16), (64, 16))
        yield case(f"nearest of 64 centres, by {form}", compute, shapes, sampled(0, None))


def _overhead() -> Iterator[Case]:
    case = partial(Case, "overhead", batched=True)
    yield case("a + b", lambda xp, a, b: a + b, ((64,), (64,)))
    yield case("x[i]", lambda xp, x: x[5], ((64,),))
    yield case("argmax", lambda xp, x: xp.argmax(x), ((64,),))
    yield case("vector_norm", lambda xp, x: xp.linalg.vector_norm(x), ((64,),))
    yield case("matmul", lambda xp, a, b: xp.matmul(a, b), ((8, 8), (8, 8)))


def _everyday(scale: float, dtype: str) -> Iterator[EverydayCase]:
    """Scripts' arrays are no larger on a GPU, so neither are these."""
    for call in (*AT_EVERY_SIZE, *AT_THE_SMALLEST_SIZE):
        yield EverydayCase(call, SMALLEST_SIDE, dtype)
    for side in LARGER_SIDES:
        for call in AT_EVERY_SIZE:
            yield EverydayCase(call, _side(side, scale), dtype)


def _well_conditioned(x: HostArray) -> HostArray:
    size = x.shape[-1]
    shifted: HostArray = x + 4 * math.sqrt(size) * np.eye(size, dtype=x.dtype)
    return shifted


def _other(factor: float) -> Iterator[Case]:
    rows = _length(1024, factor)
    flat, table = ((rows * 1024,),), ((rows, 1024),)
    case = partial(Case, "other")
    yield case("sort flat", lambda xp, x: xp.sort(x), flat, checks.unwidened)
    yield case("sort rows of 1024", lambda xp, x: xp.sort(x), table, sampled(0))
    yield case("scan flat", lambda xp, x: xp.cumulative_sum(x), flat, checks.running_sum)
    yield case("scan rows of 1024", lambda xp, x: xp.cumulative_sum(x, axis=1), table, sampled(0))
    for shape in ((rows, 1024), (rows, 1000), (max(rows // 1024, 1), min(rows, 1024) * 1024)):
        label = f"fft {shape[0]} of {shape[1]}"
        yield case(label, lambda xp, x: xp.fft.fft(x), (shape,), sampled(0), "complex64")
    solve = partial(case, compute=lambda xp, a, b: xp.linalg.solve(a, b), prepare=_well_conditioned)
    size, count = _side(512, factor), _length(10_000, factor)
    yield solve(f"solve {size}x{size}", shapes=((size, size), (size, 16)))
    stacks = ((count, 8, 8), (count, 8, 1))
    yield solve(f"solve {count} stacked 8x8", shapes=stacks, reference=sampled(0, 0))


def _narrow(factor: float) -> Iterator[Case]:
    """16-bit floats, and products of int8 that give int32."""
    # On a GPU, PyTorch multiplies int8 only at such lengths.
    small, large, n = (max(_side(size, factor) // 8 * 8, 32) for size in (256, 1024, 4096))
    rows = _length(ELEMENTS // 256, factor)
    for dtype in ("float16", "bfloat16", "int8"):
        for side in (small, large):
            yield _square(side, dtype=dtype, group=NARROW)
        yield _square(large, kind="a @ b.T", transposed=(False, True), dtype=dtype, group=NARROW)
        for label, shapes, check in [
            (f"matrix-vector {n}x{n}", ((n, n), (n,)), sampled(0, None)),
            (f"matrix-vector {rows}x256", ((rows, 256), (256,)), sampled(0, None)),
            (f"vector-matrix {n}x{n}", ((n,), (n, n)), sampled(None, 1)),
        ]:
            flops = 2 * max(map(math.prod, shapes))
            yield Case(NARROW, label, _multiply, shapes, check, dtype, flops)
    for dtype in ("float16", "bfloat16"):
        case = partial(Case, NARROW, dtype=dtype)
        for layout, shape, axis in [
            ("flat", (n * n,), None),
            ("rows", (n, n), 1),
            ("columns", (n, n), 0),
        ]:
            check = checks.first_largest if axis is None else sampled(1 - axis)
            yield case(f"argmax {layout}", partial(_arg_reduction, "argmax", axis), (shape,), check)
            check = checks.norm_of_norms if axis is None else check
            yield case(f"norm 2 {layout}", partial(_norm, 2, axis), (shape,), check)


def _sklearn(scale: float, dtype: str) -> Iterator[Case]:
    rows = max(_length(20_000, scale), 400)
    case = partial(Case, "sklearn", dtype=dtype)
    yield case(f"PCA {4 * rows}x128", programs.pca, ((4 * rows, 128),))
    yield case(f"Ridge {rows}x64", programs.ridge, ((rows, 64), (rows,)))
    yield case(f"GaussianMixture {rows}x16", programs.gaussian_mixture, ((rows, 16),))
