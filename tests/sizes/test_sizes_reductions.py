"""Reductions and scans, against NumPy in higher precision, at every size and on every device."""

import math
from collections.abc import Callable
from typing import NamedTuple

import draws
import numpy as np
import pytest
import thresholds
from draws import LAYOUTS, assert_close, assert_same, fetch, lay_out, noting

import arrayarm as xp
from tests.residuals import extended

pytestmark = pytest.mark.native

# Lines of a matrix. Each has values of another sort.
LINES = 8


def lines(rng, length, dtype):
    """Rows whose answers do not depend on the order of evaluation, but for rounding."""
    rows = draws.ordinary(rng, (LINES, length), dtype)
    rows[1] = draws.ordinary(rng, length, dtype, few=True)
    if dtype.kind == "b":
        rows[2:6] = [[False], [True], [False], [True]]
        rows[4:6, -1] = [True, False]
    elif dtype.kind in "iu":
        info = np.iinfo(dtype)
        rows[2:5] = np.array([[info.min], [info.max], [0]], dtype)
        rows[4, -1] = info.max
        rows[5] = draws.mixed(rng, length, dtype)
    else:
        info, somewhere = np.finfo(dtype), rng.integers(length, size=3)
        rows[2] += 1000
        rows[3, [somewhere[0], -1]] = np.nan
        rows[4, [somewhere[1], -1]] = np.inf
        rows[5, [0, somewhere[2]]] = [np.inf, -np.inf]
        rows[6] = -0.0
        rows[7] *= np.sqrt(info.smallest_normal) / 16  # its squares underflow
        rows[7, -1] = rng.choice([0, -info.max / 4])
    return rows


def factors(rng, length, dtype):
    """Rows whose products are exact in any order."""
    if dtype.kind in "iu":
        return draws.ordinary(rng, (LINES, length), dtype) | 1
    units = np.array([1, -1, 1j, -1j] if dtype.kind == "c" else [1, -1], dtype)
    rows = units[rng.integers(len(units), size=(LINES, length))]
    rows[:, rng.integers(length, size=20)] *= 2
    somewhere = rng.integers(length)
    rows[1, somewhere], rows[2, -1] = -0.0, np.nan
    if dtype.kind == "f":
        rows[3, somewhere], rows[4, somewhere], rows[4, -1] = np.inf, 0, -np.inf
    return rows


def terms(rng, length, dtype):
    """Rows whose running sums are exact in any order."""
    if dtype.kind in "biu":
        return lines(rng, length, dtype)
    rows = draws.ordinary(rng, (LINES, length), dtype, few=True)
    somewhere = rng.integers(length)
    rows[1, somewhere], rows[2, somewhere], rows[2, -1], rows[3] = np.nan, np.inf, -np.inf, -0.0
    return rows


def magnitudes(name):
    """Terms may cancel, so the error of a sum is relative to that of their magnitudes."""
    return lambda x, axis: getattr(np, name)(np.where(np.isfinite(x), abs(x), 0), axis=axis)


def norm(order):
    return lambda ns, x, axis: ns.linalg.vector_norm(x, axis=axis, ord=order)


def normalize(ns, x, axis):
    if ns is xp:
        return xp.linalg.normalize(x, axis=axis)
    norms = np.maximum(np.linalg.vector_norm(x, axis=axis, keepdims=True), 1e-12)
    return draws.join(x.real / norms, x.imag / norms) if x.dtype.kind == "c" else x / norms


def mean(ns, x, axis):
    if ns is xp or x.dtype.kind != "c":
        return ns.mean(x, axis=axis)
    # NumPy's complex division would spread a NaN to the other part.
    return draws.join(np.mean(x.real, axis), np.mean(x.imag, axis))


def named(name, **options):
    return lambda ns, x, axis: getattr(ns, name)(x, axis=axis, **options)


class Reduction(NamedTuple):
    kinds: str
    function: Callable
    """Of the namespace, which is arrayarm or NumPy, an array and an axis."""
    bound: float = 0
    """The relative error that docs/accuracy.md states for OpenCL, in eps."""
    scale: Callable | None = None
    values: Callable = lines


REDUCTIONS = {
    "all": Reduction("bifc", named("all")),
    "any": Reduction("bifc", named("any")),
    "count_nonzero": Reduction("bifc", named("count_nonzero")),
    "argmax": Reduction("if", named("argmax")),
    "argmin": Reduction("if", named("argmin")),
    "max": Reduction("if", named("max")),
    "min": Reduction("if", named("min")),
    "sum": Reduction("bifc", named("sum"), 1, magnitudes("sum")),
    "mean": Reduction("fc", mean, 2, magnitudes("mean")),
    "prod": Reduction("ifc", named("prod"), values=factors),
    "var": Reduction("f", named("var"), 4),
    "std": Reduction("f", named("std", correction=1), 4),
    "linalg.vector_norm": Reduction("fc", norm(2), 8),
    "linalg.vector_norm 0": Reduction("fc", norm(0)),
    "linalg.vector_norm 1": Reduction("fc", norm(1), 8),
    "linalg.vector_norm 3": Reduction("fc", norm(3), 8),
    "linalg.vector_norm inf": Reduction("fc", norm(math.inf), 8),
    "linalg.vector_norm -inf": Reduction("fc", norm(-math.inf), 8),
    "linalg.normalize": Reduction("fc", normalize, 8),
}
SCANS = {
    "cumulative_sum": Reduction("ifc", named("cumulative_sum"), values=terms),
    "cumulative_prod": Reduction(
        "ifc", named("cumulative_prod", include_initial=True), values=factors
    ),
}
COVERED = {label.split()[0] for label in REDUCTIONS | SCANS}
OTHER_NORMS = [label for label in REDUCTIONS if " " in label]
# How the lines lie: one after another as vectors, as the rows of a matrix, or as its columns.
DIRECTIONS = ["vectors", "rows", "columns"]


def check(reduction, x, host, axis, device):
    actual = fetch(reduction.function(xp, x, axis), device)
    if not reduction.bound or host.dtype.kind not in "fc":
        expected = reduction.function(np, host, axis)
        # Either zero may be the extreme, and complex products sign theirs by their order.
        is_signed = reduction.values is not lines and host.dtype.kind == "f"
        if host.dtype.kind == "c" and reduction.values is factors:
            actual, expected = (np.where(np.isnan(z), np.nan, z) for z in (actual, expected))
        assert_same(actual, expected, signed_zeros=is_signed)
        return
    assert actual.dtype == reduction.function(np, np.ones(2, host.dtype), 0).dtype
    # NumPy adds pairwise, and so without drift, only along adjacent elements.
    wide = np.ascontiguousarray(np.moveaxis(extended(host), axis, -1))
    exact = np.asarray(reduction.function(np, wide, -1))
    if actual.ndim == host.ndim:
        actual = np.moveaxis(actual, axis, -1)
    size = reduction.scale(wide, -1) if reduction.scale else abs(exact)
    info = np.finfo(host.dtype)
    bound = reduction.bound
    if device == "cpu" and info.bits == 64:
        # Nothing is wider, and only tiles are compensated: roundings within one add up at random.
        bound += math.sqrt(min(host.shape[axis], thresholds.reduction_tile(info.dtype))) / 2
    allowed = bound * info.eps * size + info.smallest_normal
    for part in (np.real, np.imag) if actual.dtype.kind == "c" else (np.real,):
        assert_close(part(actual), part(exact), allowed)


def check_direction(label, reduction, dtype, length, direction, layout, device):
    rows = reduction.values(draws.generator(length, dtype), length, dtype)
    if direction == "vectors":
        hosts, axis = rows, 0
        if length > 10_000 and not draws.SWEEP:  # time allows for only some of them
            hosts = draws.generator(label, length).permutation(rows)[:2]
    else:
        hosts, axis = ([rows], 1) if direction == "rows" else ([np.ascontiguousarray(rows.T)], 0)
    for number, host in enumerate(hosts):
        with noting(label, dtype, host.shape, direction, layout, f"number {number}"):
            x = lay_out(host, device, "row-major" if layout == "pending" else layout)
            if layout == "pending":
                x = xp.where(xp.ones(host.shape, dtype=xp.bool, device=device), x, x)
            check(reduction, x, host, axis, device)


def lengths_of(limits, direction):
    lengths = thresholds.sides(limits)
    if direction == "vectors":
        return [*lengths, thresholds.ragged(limits)]
    # Some limits are on a line, and others on the whole.
    short = [length for length in lengths if length * LINES <= max(limits)]
    return sorted(
        {*short, *thresholds.row_counts(limits, LINES), thresholds.ragged(limits) // LINES | 1}
    )


def check_every_side(label, reduction, limits_of, device):
    options, large_directions = draws.of_each_kind(device, reduction.kinds), DIRECTIONS
    if draws.is_frugal(device):
        options, large_directions = draws.dtypes(device, "f"), [draws.choose(DIRECTIONS, label)]
        if label in OTHER_NORMS and label != draws.choose(OTHER_NORMS):
            large_directions = []
    for dtype in options if draws.SWEEP else [draws.choose(options, label)]:
        for direction in DIRECTIONS:
            for length in lengths_of(limits_of(dtype), direction):
                size = length if direction == "vectors" else length * LINES
                layout = draws.choose([*LAYOUTS, "pending"], label, dtype, length, direction)
                if size < thresholds.compiles_from(device) / 2 or direction in large_directions:
                    check_direction(label, reduction, dtype, length, direction, layout, device)


@pytest.mark.filterwarnings("ignore:Degrees of freedom")
@pytest.mark.parametrize("label", REDUCTIONS)
def test_reductions(device, label):
    def limits_of(dtype):
        return thresholds.of_reductions(device, dtype)

    check_every_side(label, REDUCTIONS[label], limits_of, device)


@pytest.mark.parametrize("label", SCANS)
def test_scans(device, label):
    check_every_side(label, SCANS[label], lambda dtype: thresholds.of_scans(device), device)


def test_normalize_of_a_few_long_vectors(opencl):
    for dtype in draws.dtypes(opencl, "f"):
        for length in thresholds.row_counts(thresholds.of_split_normalize(), LINES):
            label = "linalg.normalize"
            check_direction(label, REDUCTIONS[label], dtype, length, "rows", "row-major", opencl)
