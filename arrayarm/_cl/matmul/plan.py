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
from ..sources import c_type, load
from .problem import MAX_STACK_AXES, Matrix, Problem

# The most work-items in a group that adds the parts of a split product, and in a direct product.
COMBINE_GROUP = 256
DIRECT_GROUP = 64
# The most work-items that share one output of that sum, and the fewest parts that each adds.
COMBINE_LANES = 32
COMBINE_PARTS = 16
# Long sums are added in runs of this many terms, which bounds their rounding error.
RUN = 64
# Instructions in which a work-item finds its place, by divisions.
SETUP_INSTRUCTIONS = 200

_UNSIGNED = {1: "uchar", 2: "ushort", 4: "uint", 8: "ulong"}


def blocks(length: int, block: int) -> int:
    return -(-length // block)


def power_of_two_below(limit: int) -> int:
    """The largest power of two that is at most `limit`, or 1."""
    return 1 << max(limit, 1).bit_length() - 1


def vector_type(dtype: DType, width: int) -> str:
    """The OpenCL type of `width` elements. Integers are unsigned, so that they wrap."""
    component = _UNSIGNED[dtype.itemsize] if dtype.kind in "iu" else c_type(real_of(dtype))
    count = components(dtype, width)
    return f"{component}{count}" if count > 1 else component


def components(dtype: DType, width: int) -> int:
    return 2 * width if dtype.kind == "c" else width


def widest_vector(dtype: DType, length: int, nbytes: int) -> int:
    """The most elements, dividing `length`, that make an OpenCL vector of at most `nbytes`."""
    return max(1, min(length & -length, nbytes // dtype.itemsize, 16 // components(dtype, 1)))


def header(dtype: DType, width: int = 1, aligned: bool = False) -> str:
    """The source that every kernel begins with."""
    component = vector_type(real_of(dtype), 1)
    return load(
        "matmul_common",
        VALUE=vector_type(dtype, 1),
        COMPONENT=component,
        SCALAR="uint" if dtype.itemsize < 4 else component,
        IS_COMPLEX=dtype.kind == "c",
        VECTOR=vector_type(dtype, width),
        WIDTH=width,
        COMPONENTS=components(dtype, width),
        ALIGNED=aligned,
        RUN=RUN,
    )


def work_cost(dtype: DType, products: float, loads: float, nbytes: float) -> float:
    """Of multiply-adds, and of the loads of elements for them, of which `nbytes` miss the cache."""
    return watchdog.cost(products * watchdog.effort(dtype) + loads, nbytes)


def element_bytes(dtype: DType, x: Matrix) -> int:
    """What each element of a matrix moves, if it is read along its denser axis."""
    stride = min((abs(step) for step in (x.row, x.column, *x.stack[:1]) if step), default=1)
    return watchdog.bytes_touched(stride, dtype.itemsize)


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
        self.dtype = p.dtype
        self.phases = Counter({x.slot: x.offset for x in (p.a, p.b, p.c)})
        self.launches: list[Launch] = []
        self.scratch: dict[str, int] = {}
        """Elements, by purpose. The parts of a plan run in turn, so they share each block."""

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
        scratch = [size * self.dtype.itemsize for size in self.scratch.values()]
        return Recipe(self.rt.commands, launches, scratch)

    def run(self, a: View, b: View, out: View) -> None:
        self.recipe.run((a, b, out))

    def reserve(self, purpose: str, size: int) -> int:
        """The slot of a scratch block of at least `size` elements."""
        self.scratch[purpose] = max(size, self.scratch.get(purpose, 0))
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

    def general_kernel(self, name: str) -> Kernel:
        """A kernel of the one program that serves every shape."""
        return self.kernel(name, header(self.dtype), load("matmul_direct", GROUP=COMBINE_GROUP))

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
            return
        parts = parts._replace(stride=p.outputs)
        slot = self.reserve("parts", parts.splits * p.outputs)
        scratch = Matrix(slot, 0, p.n, 1, dense_stack(p.stack, p.m * p.n))
        yield replace(p, c=scratch, alpha=1, beta=0), parts
        kernel = self.general_kernel("matmul_combine")
        group = power_of_two_below(min(COMBINE_GROUP, kernel.max_group))
        lanes = power_of_two_below(min(parts.splits // COMBINE_PARTS, COMBINE_LANES, group))
        groups = blocks(p.outputs, group // lanes)
        total = replace(p, a=scratch, b=scratch)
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
