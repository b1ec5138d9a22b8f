"""Operands in every layout, and an exact check of a product, for the matmul tests."""

from pathlib import Path

import numpy as np

from arrayarm._cl.matmul import choose
from arrayarm._cl.matmul.problem import Types, describe
from arrayarm._core.dtypes import computed_as, is_half, kind_of, named
from arrayarm._core.view import View


def emulation(*names):
    """The source that stands in for some of a GPU's instructions."""
    return "".join(Path(__file__).with_name(f"{name}_emulation.cl").read_text() for name in names)


def numbers(shape, dtype, seed=0):
    """Floats are small integers, whose sums are exact in any order. Integers overflow."""
    generator, dtype = np.random.default_rng([seed, *shape]), np.dtype(dtype)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return generator.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    if is_half(dtype):  # whose sums are exact in float32, and far from it in 16 bits
        return (generator.integers(-127, 128, shape) / 16).astype(dtype)
    real, imaginary = generator.integers(-4, 5, (2, *shape))
    return (real + 1j * imaginary if dtype.kind == "c" else real).astype(dtype)


class Placed:
    """An array on the device, amid elements that no kernel may use or change.

    Layouts: "C" and "F" are dense matrices, "offset" is "C" from an odd position, "padded" has
    aligned rows with gaps between them, and "strided" steps backwards over gaps along both axes.
    """

    def __init__(self, rt, values, layout="C"):
        *stack, rows, columns = values.shape
        self.rt = rt
        shape, arrange = {
            "C": ((rows, columns), lambda x: x),
            "offset": ((rows, columns), lambda x: x),
            "F": ((columns, rows), lambda x: x.mT),
            "padded": ((rows, columns + 4 - columns % 4), lambda x: x[..., :columns]),
            "strided": ((2 * rows, 3 * columns), lambda x: x[..., ::-2, ::-3]),
        }[layout]
        size, margin = np.prod([*stack, *shape]), 17 if layout == "offset" else 16
        filler = np.nan if kind_of(values.dtype) in "fc" else 77
        self.memory = np.full(size + 2 * margin, filler, values.dtype)
        self.host = arrange(self.memory[margin:-margin].reshape(*stack, *shape))
        self.host[...] = values
        self.whole = rt.upload(self.memory)
        start = self.host.ctypes.data - self.memory.ctypes.data if values.size else 0
        strides = tuple(stride // values.itemsize for stride in self.host.strides)
        self.view = View(
            self.whole.buffer, values.dtype, values.shape, strides, start // values.itemsize
        )

    def assert_holds(self, expected):
        self.host[...] = expected
        wide = computed_as(self.memory.dtype)
        found = self.rt.download(self.whole)
        np.testing.assert_array_equal(found.astype(wide), self.memory.astype(wide))


def check(rt, strategy, a, b, layouts=("C", "C", "C"), splits=1, alpha=1, beta=0, result=None):
    """Run one strategy, or with None the device's choice, against NumPy. Returns its plan."""
    result = a.dtype if result is None else result
    sums = computed_as(result)
    with np.errstate(invalid="ignore"):
        expected = np.einsum("...ik,...kj->...ij", a.astype(sums), b.astype(sums))
    before = numbers(expected.shape, result, seed=2)
    if (alpha, beta) != (1, 0):
        expected = np.array(alpha).astype(sums) * expected
        expected += np.array(beta).astype(sums) * before.astype(sums)
    if beta == 0 and sums.kind in "fc":
        before[...] = np.nan
    left, right, out = (Placed(rt, *pair) for pair in zip((a, b, before), layouts, strict=True))
    problem = describe(left.view, right.view, out.view, alpha, beta)
    if strategy is None:
        plan = choose.make_plan(rt, problem)
    else:
        strategy.check(rt.info, problem.types)
        plan = choose.plan_with(rt, problem, choose.Choice(strategy, splits))
    plan.run(left.view, right.view, out.view)
    out.assert_holds(expected)
    return plan


def types_named(names):
    """From the names of the operands' dtypes and the result's."""
    return Types(*map(named, names.split()))


def check_types(rt, strategy, names, sizes, layouts="C C C", stacks=((), ()), **options):
    """As `check`, for operands and a result of different dtypes."""
    types, (m, n, k) = types_named(names), sizes
    a, b = numbers((*stacks[0], m, k), types.a), numbers((*stacks[1], k, n), types.b, seed=1)
    for x in (a, b.mT) if types.widens_bytes else ():
        x[..., 0, :], x[..., -1, :] = np.iinfo(x.dtype).min, np.iinfo(x.dtype).max
    return check(rt, strategy, a, b, layouts.split(), result=types.c, **options)


def operands(m, n, k, dtype="float32", stacks=((), ())):
    return numbers((*stacks[0], m, k), dtype), numbers((*stacks[1], k, n), dtype, seed=1)
