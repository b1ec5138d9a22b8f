"""Register tiles with no local memory, over operands in place or packed: for Mali and for CPUs."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..._core.dtypes import DType
from .. import watchdog
from ..runtime import DeviceInfo, Runtime
from ..sources import load
from . import dots
from .elements import components, header, vector_type, widest_vector
from .plan import Parts, Plan, blocks, cut, dense_stack, power_of_two_below
from .problem import Matrix, Problem, Types
from .strategy import Blocked, Footprint, require

# Bounds on a work-item's tile, beyond which compilers take minutes and registers are long gone.
MAX_OUTPUTS = 512
MAX_PRODUCTS = 2048
MAX_K0 = 16
MAX_VECTOR_BYTES = 64
# The main loop is unrolled to about this many values of k.
UNROLLED_DEPTH = 4
# Work-items in a group that packs, and the values of k that each takes on a CPU; elsewhere, k0.
PACK_GROUP = 64
CPU_PACK_DEPTH = 32
# The slowdown where an operand in place has to be read an element at a time.
GATHER_HANDICAP = 3
# The slowdown where a right operand in place has too many bytes for the cache, and too many rows
# for the prefetcher to follow.
CACHED_BYTES = 128 << 10
STREAMED_ROWS = 64
UNCACHED_HANDICAP = 1.6


class Layout(NamedTuple):
    """How the kernel finds one operand's blocks, which are `extent` x k0."""

    extent: int
    along_k: bool
    """Whether a block's lines run along k."""
    is_contiguous: bool = True
    sharers: int = 0
    """The blocks in a packed row, or 0 for an operand in place."""
    interleave: bool = False


@dataclass(frozen=True)
class Native(Blocked):
    """Both operands are read where they lie."""

    name = "native"

    m0: int
    n0: int
    k0: int
    group_m: int
    group_n: int
    band: int = 1

    @property
    def footprint(self) -> Footprint:
        items = self.group_m * self.group_n
        return Footprint(self.group_m * self.m0, self.group_n * self.n0, self.k0, items)

    def check(self, info: DeviceInfo, types: Types) -> None:
        super().check(info, types)
        outputs = self.m0 * self.n0
        require(outputs <= MAX_OUTPUTS, f"m0 * n0 must be at most {MAX_OUTPUTS}")
        require(self.k0 <= MAX_K0, f"k0 must be at most {MAX_K0}")
        require(outputs * self.k0 <= MAX_PRODUCTS, f"m0 * n0 * k0 must be at most {MAX_PRODUCTS}")
        require(
            self.footprint.items <= info.max_group,
            f"group_m * group_n must be at most {info.max_group} on this device",
        )

    def left(self, p: Problem) -> Layout:
        return Layout(self.m0, along_k=True, is_contiguous=p.a.column == 1)

    def right(self, p: Problem) -> Layout:
        if p.b.row == 1:
            return Layout(self.n0, along_k=True)
        return Layout(self.n0, along_k=False, is_contiguous=p.b.column == 1 and p.n >= self.n0)

    def handicap(self, p: Problem) -> float:
        right = self.right(p)
        line = self.k0 if right.along_k else self.n0
        return 1 if right.sharers or (right.is_contiguous and line > 1) else GATHER_HANDICAP

    def rereading_handicap(self, p: Problem, depth: int) -> float:
        is_cached = depth <= STREAMED_ROWS or depth * p.n * p.b.dtype.itemsize <= CACHED_BYTES
        return 1 if is_cached else UNCACHED_HANDICAP

    def computed_outputs(self, p: Problem) -> int:
        return p.count * blocks(p.m, self.m0) * self.m0 * blocks(p.n, self.n0) * self.n0

    def packed_elements(self, p: Problem) -> list[int]:
        sides = (p, self.left(p)), (p.transposed, self.right(p))
        return [self._packed(side, layout)[1] for side, layout in sides if layout.sharers]

    def plan(self, plan: Plan, p: Problem, splits: int) -> None:
        left, right, group = self.left(p), self.right(p), self.footprint.items
        with plan.splitting(p, cut(p.k, splits, self.k0)) as (q, parts):
            sources = self._sources(plan.rt, q.types, left, right)
            kernel = plan.kernel("matmul_registers", *sources, group=group)
            if left.sharers:
                q = replace(q, a=self._pack(plan, "a", sources, q, left))
            if right.sharers:
                q = replace(q, b=self._pack(plan, "b", sources, q.transposed, right).transposed)
            # By `p`, since the strides of a packed operand are not those of its elements.
            groups, cost = self.groups(q) * parts.splits, self.item_cost(p, parts.depth)
            plan.add(kernel, groups, group, q, parts, cost=cost, detail=str(self))

    def _sources(self, rt: Runtime, types: Types, left: Layout, right: Layout) -> tuple[str, ...]:
        return (
            header(types, widest_vector(types.sums, self.n0, MAX_VECTOR_BYTES)),
            dots.source(rt, types, types.widens_bytes and self.k0 % dots.TERMS == 0),
            load(M0=self.m0, N0=self.n0, K0=self.k0, UNROLL=blocks(UNROLLED_DEPTH, self.k0)),
            # A CPU broadcasts each element of the left operand straight from memory.
            self._operand_source("a", types.a, left, rt.info.family != "cpu"),
            self._operand_source("b", types.b, right, True),
            load("matmul_registers", GROUP_M=self.group_m, GROUP_N=self.group_n, BAND=self.band),
        )

    def _operand_source(self, side: str, dtype: DType, layout: Layout, in_vectors: bool) -> str:
        line = self.k0 if layout.along_k else layout.extent
        in_vectors &= layout.is_contiguous
        width = widest_vector(dtype, line, MAX_VECTOR_BYTES) if in_vectors else 1
        return load(
            "matmul_operand",
            SIDE=side,
            EXTENT=layout.extent,
            PACKED=layout.sharers > 0,
            ALONG_K=layout.along_k,
            LOAD=width,
            LOAD_COMPONENTS=components(dtype, width),
            LOADED=vector_type(dtype, width),
            SHARERS=layout.sharers,
            INTERLEAVE=layout.interleave,
        )

    def _packed(self, p: Problem, layout: Layout) -> tuple[Matrix, int]:
        """The strides of the left operand of `p` once packed, and its size."""
        height = layout.sharers * layout.extent
        row = height * blocks(p.k, self.k0) * self.k0
        size = blocks(p.m, height) * row
        stack = p.distinct(p.a)
        return Matrix(0, p.a.dtype, 0, row, 0, dense_stack(stack, size)), size * math.prod(stack)

    def _pack(
        self, plan: Plan, side: str, sources: tuple[str, ...], p: Problem, layout: Layout
    ) -> Matrix:
        """Append the launch that packs the left operand of `p`."""
        packed, size = self._packed(p, layout)
        packed = packed._replace(slot=plan.reserve(side, size, packed.dtype))
        kernel = plan.kernel(f"matmul_pack_{side}", *sources)
        group = power_of_two_below(min(PACK_GROUP, kernel.max_group))
        depth = self.k0 * (blocks(CPU_PACK_DEPTH, self.k0) if plan.rt.info.family == "cpu" else 1)
        parts = Parts(blocks(p.k, depth), depth)
        copy = replace(p, stack=p.distinct(p.a), b=p.a, c=packed)
        groups = blocks(copy.count * blocks(p.m, layout.extent) * parts.splits, group)
        cost = layout.extent * depth * watchdog.cost(4, watchdog.LINE_BYTES)
        plan.add(kernel, groups, group, copy, parts, cost=cost, label="matmul_pack", detail=side)
        return packed


@dataclass(frozen=True)
class ReshapedRight(Native):
    """The right operand is packed, h0 blocks to a row."""

    name = "reshaped_right"

    h0: int = 1
    interleave_b: bool = False
    transpose_b: bool = False

    def right(self, p: Problem) -> Layout:
        return Layout(self.n0, self.transpose_b, sharers=self.h0, interleave=self.interleave_b)

    def rereading_handicap(self, p: Problem, depth: int) -> float:
        return 1


@dataclass(frozen=True)
class Reshaped(ReshapedRight):
    """The left operand is packed too, v0 blocks to a row."""

    name = "reshaped"

    v0: int = 1
    interleave_a: bool = False
    transpose_a: bool = False

    def left(self, p: Problem) -> Layout:
        return Layout(self.m0, not self.transpose_a, sharers=self.v0, interleave=self.interleave_a)
