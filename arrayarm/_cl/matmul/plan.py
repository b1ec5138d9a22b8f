"""A product worked out as launches, which can be run again on any buffers of the same layout."""

import struct
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from ..._core.dtypes import DType, real_of
from ..._core.view import View
from .. import watchdog
from ..recipes import Offset, Recipe
from ..runtime import Amend, Arguments, Kernel, Piece, Runtime
from ..sources import load
from .elements import header
from .problem import MAX_STACK_AXES, Matrix, Problem, Types

# The most work-items in a group that adds the parts of a split product, and in a direct product.
COMBINE_GROUP = 256
DIRECT_GROUP = 64
# The most work-items that share one output of that sum, and the fewest parts that each adds.
COMBINE_LANES = 32
COMBINE_PARTS = 16
# Instructions in which a work-item finds its place, by divisions.
SETUP_INSTRUCTIONS = 200


def blocks(length: int, block: int) -> int:
    return -(-length // block)


def power_of_two_below(limit: int) -> int:
    """The largest power of two that is at most `limit`, or 1."""
    return 1 << max(limit, 1).bit_length() - 1


def work_cost(dtype: DType, products: float, loads: float, nbytes: float) -> float:
    """Of multiply-adds, and of the loads of elements for them, of which `nbytes` miss the cache."""
    return watchdog.cost(products * watchdog.effort(dtype) + loads, nbytes)


def element_bytes(x: Matrix) -> int:
    """What each element of a matrix moves, if it is read along its denser axis."""
    stride = min((abs(step) for step in (x.row, x.column, *x.stack[:1]) if step), default=1)
    return watchdog.bytes_touched(stride, x.dtype.itemsize)


class UnfitError(RuntimeError):
    """A kernel was built, but this device cannot run it with the group that it needs."""


class Parts(NamedTuple):
    """How the sum over k is cut: into `splits` of `depth` terms, with results `stride` apart."""

    splits: int
    depth: int
    stride: int = 0


def cut(k: int, splits: int, multiple: int = 1) -> Parts:
    """At most `splits` parts, none empty, whose depth is a multiple of `multiple`."""
    depth = blocks(blocks(max(k, 1), splits), multiple) * multiple
    return Parts(blocks(max(k, 1), depth), depth)


class Launch(NamedTuple):
    kernel: Kernel
    items: tuple[int]
    group: tuple[int]
    cost: float
    a: Matrix
    b: Matrix
    c: Matrix
    geometry: bytes
    """The kernels' `Product`, after its three offsets."""
    label: str
    detail: str


class Plan:
    """Launches, in order, and the scratch that they share."""

    def __init__(self, rt: Runtime, p: Problem) -> None:
        self.rt = rt
        self.phases = Counter({x.slot: x.offset for x in (p.a, p.b, p.c)})
        self.launches: list[Launch] = []
        self.scratch: dict[str, int] = {}
        """Bytes, by purpose. The parts of a plan run in turn, so they share each block."""

    @cached_property
    def recipe(self) -> Recipe:
        """The finished plan, for a, b and the result in the first three slots."""
        launches = []
        for kernel, items, group, cost, x, y, z, geometry, label, detail in self.launches:
            # A matrix's offset includes its array's phase, which the array's own has too.
            offsets: list[Piece] = [
                Offset(m.slot, m.offset - self.phases[m.slot]) for m in (x, y, z)
            ]
            arguments: Arguments = [x.slot, y.slot, z.slot, [*offsets, geometry]]
            launches.append(kernel.launch(*items, *group, cost, arguments, label, detail))
        return Recipe(self.rt.commands, launches, list(self.scratch.values()))

    def run(self, a: View, b: View, out: View) -> None:
        self.recipe.run((a, b, out))

    def reserve(self, purpose: str, size: int, dtype: DType) -> int:
        """The slot of a scratch block of at least `size` elements."""
        self.scratch[purpose] = max(size * dtype.itemsize, self.scratch.get(purpose, 0))
        return 3 + list(self.scratch).index(purpose)

    def kernel(
        self,
        name: str,
        *sources: str,
        group: int = 1,
        options: str = "",
        amend: Amend | None = None,
    ) -> Kernel:
        """A kernel that can run in groups of `group`."""
        kernel = self.rt.kernel(name, "\n".join(sources), "PPPB", options, amend)
        if kernel.max_group < group:
            raise UnfitError(f"{name} needs groups of {group}, and may have {kernel.max_group}")
        return kernel

    def general_kernel(self, name: str, types: Types) -> Kernel:
        """A kernel of the one program that serves every shape."""
        return self.kernel(name, header(types), load("matmul_direct", GROUP=COMBINE_GROUP))

    def add(
        self,
        kernel: Kernel,
        groups: int,
        group: int,
        p: Problem,
        parts: Parts,
        *,
        cost: float,
        lanes: int = 1,
        label: str = "matmul",
        detail: str = "",
    ) -> None:
        """Append a launch of `groups` groups of `group` work-items, each with loops of `cost`."""
        numbers = [p.m, p.n, p.k, p.count, *(*p.stack, 1, 1)[: MAX_STACK_AXES - 1]]
        for x in (p.a, p.b, p.c):
            numbers += x.row, x.column, *(*x.stack, 0, 0, 0)[:MAX_STACK_AXES]
        numbers += *parts, lanes
        geometry = struct.pack(f"={len(numbers)}q", *numbers) + _pack_scalars(p)
        sizes = (groups * group,), (group,), cost + watchdog.cost(SETUP_INSTRUCTIONS)
        self.launches.append(Launch(kernel, *sizes, p.a, p.b, p.c, geometry, label, detail))

    @contextmanager
    def splitting(self, p: Problem, parts: Parts) -> Iterator[tuple[Problem, Parts]]:
        """Give the product to launch, aimed at scratch if it is split, and then add its parts."""
        if parts.splits == 1:
            yield p, parts
        else:
            with self.summing_aside("parts", p, parts) as aside:
                yield aside

    @contextmanager
    def summing_aside(
        self, purpose: str, p: Problem, parts: Parts
    ) -> Iterator[tuple[Problem, Parts]]:
        """Give the product aimed at unrounded sums in scratch, and then add those to its result."""
        parts = parts._replace(stride=p.outputs)
        slot = self.reserve(purpose, parts.splits * p.outputs, p.dtype)
        scratch = Matrix(slot, p.dtype, 0, p.n, 1, dense_stack(p.stack, p.m * p.n))
        yield replace(p, c=scratch, alpha=1, beta=0, is_rounded_later=p.ends_rounded), parts
        total = replace(p, a=scratch, b=scratch)
        kernel = self.general_kernel("matmul_combine", total.types)
        group = power_of_two_below(min(COMBINE_GROUP, kernel.max_group))
        lanes = power_of_two_below(min(parts.splits // COMBINE_PARTS, COMBINE_LANES, group))
        groups = blocks(p.outputs, group // lanes)
        cost = (blocks(parts.splits, lanes) + 2) * watchdog.cost(8, max(p.dtype.itemsize, 16))
        names = {"label": "matmul_combine", "detail": f"{parts.splits} parts"}
        self.add(kernel, groups, group, total, parts, cost=cost, lanes=lanes, **names)


def dense_stack(stack: tuple[int, ...], size: int) -> tuple[int, ...]:
    """The strides of matrices of `size` elements laid end to end; 0 along an axis of length 1."""
    strides = []
    for length in stack:
        strides.append(size if length > 1 else 0)
        size *= length
    return tuple(strides)


def _pack_scalars(p: Problem) -> bytes:
    is_wide = real_of(p.dtype).itemsize == 8
    if p.dtype.kind in "fc":
        return struct.pack("=2d" if is_wide else "=2f", p.alpha, p.beta)
    modulus = 1 << (64 if is_wide else 32)
    return struct.pack("=2Q" if is_wide else "=2I", int(p.alpha) % modulus, int(p.beta) % modulus)
