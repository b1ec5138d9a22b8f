"""Tiles in local memory, for desktop GPUs. Operands are read in place, whatever their layout."""

import math
from dataclasses import dataclass
from typing import ClassVar

from ..._core.dtypes import DType
from .. import nvidia
from ..runtime import Amend, DeviceInfo, Kernel, Runtime
from ..sources import load
from . import dots
from .elements import header, vector_type, widest_vector
from .plan import Plan, cut
from .problem import Matrix, Problem, Types
from .strategy import Blocked, Footprint, is_power_of_two, require

WARP = 32
VECTOR_BYTES = 16
# One word from each bank of local memory.
BANK_ROW_BYTES = 128
# Bounds on a work-item's share, beyond which compilers take minutes and registers are long gone.
MAX_OUTPUT_BYTES = 768
MAX_STAGED_BYTES = 512
MAX_TILE_K = 64
# The slowdown for each element that a work-item has to read singly in one step.
SINGLE_READ_HANDICAP = 0.01


@dataclass(frozen=True)
class Tiled(Blocked):
    """A group makes tile_m x tile_n outputs, tile_k deep a step; a work-item makes m0 x n0."""

    name = "tiled"
    terms: ClassVar[int] = 1
    """The values of k in an element of a local tile."""

    tile_m: int
    tile_n: int
    tile_k: int
    m0: int
    n0: int
    band: int = 8
    registers: int = 0
    """The most that NVIDIA's compiler may give a work-item, or 0 to leave it free."""

    @property
    def footprint(self) -> Footprint:
        items = self.tile_m // self.m0 * (self.tile_n // self.n0)
        return Footprint(self.tile_m, self.tile_n, self.tile_k * self.terms, items)

    def check(self, info: DeviceInfo, types: Types) -> None:
        super().check(info, types)
        dtype = types.sums
        width, items = _width(dtype), self.footprint.items
        require(self.tile_m % self.m0 == 0, "tile_m must be a multiple of m0")
        require(self.tile_n % self.n0 == 0, "tile_n must be a multiple of n0")
        require(self.m0 % width == self.n0 % width == 0, f"m0 and n0 must be multiples of {width}")
        require(
            is_power_of_two(self.tile_k) and 4 <= self.tile_k <= MAX_TILE_K,
            f"tile_k must be a power of two, 4 to {MAX_TILE_K}",
        )
        self._check_warps(types)
        require(items <= info.max_group, f"groups of {items} are too large for this device")
        require(self.m0 * self.n0 * dtype.itemsize <= MAX_OUTPUT_BYTES, "m0 * n0 is too large")
        staged = (self.tile_m + self.tile_n) * self.tile_k * dtype.itemsize
        require(staged <= MAX_STAGED_BYTES * items, "the tiles are too large for so few work-items")
        skews = [self._skew(dtype, along_k=True, load_width=each) for each in (1, width)]
        padding = max(self.tile_k // rows * skew for rows, skew in skews) * dtype.itemsize
        local = 2 * (staged + 2 * padding)
        require(local <= info.local_bytes, f"this device lacks {local} bytes of local memory")
        self._check_registers()

    def handicap(self, p: Problem) -> float:
        width = _width(p.dtype)
        sides = reading(p.a, p.m, p.k, width), reading(p.b.transposed, p.n, p.k, width)
        return math.prod(
            1 + SINGLE_READ_HANDICAP * extent * self.tile_k / self.footprint.items
            for extent, (_, load_width) in zip((self.tile_m, self.tile_n), sides, strict=True)
            if load_width < width
        )

    def setup_terms(self, p: Problem) -> int:
        return 0 if p.c.has_aligned_rows(p.n, _width(p.dtype)) else self.m0 * self.n0

    def plan(self, plan: Plan, p: Problem, splits: int) -> None:
        _, _, step, group = self.footprint
        with plan.splitting(p, cut(p.k, splits, step)) as (p, parts):
            kernel = self.kernel(plan, p)
            groups, cost = self.groups(p) * parts.splits, self.item_cost(p, parts.depth)
            plan.add(kernel, groups, group, p, parts, cost=cost, detail=str(self))

    def kernel(self, plan: Plan, p: Problem) -> Kernel:
        source, options = self.source(plan.rt, p), nvidia.register_limit(plan.rt, self.registers)
        group, amend = self.footprint.items, self._amendment()
        return plan.kernel("matmul_tiled", source, group=group, options=options, amend=amend)

    def source(self, rt: Runtime, p: Problem) -> str:
        return "\n".join([self.tile_source(p), load("matmul_tiled")])

    def tile_source(self, p: Problem) -> str:
        """All but the kernel: the function by which a group makes one tile."""
        width = _width(p.dtype)
        return "\n".join(
            [
                header(p.types, width, aligned=True),
                self._sizes_source,
                self._stage_source("a", self.tile_m, p),
                self._stage_source("b", self.tile_n, p.transposed),
                load("matmul_core_fma", LANES_N=self._lanes_n),
                load("matmul_result", WHOLE_RESULT=p.c.has_aligned_rows(p.n, width)),
                load("matmul_tile"),
            ]
        )

    def _amendment(self) -> Amend | None:
        return None

    @property
    def _sizes_source(self) -> str:
        return load(
            TILE_M=self.tile_m,
            TILE_N=self.tile_n,
            TILE_K=self.tile_k,
            TERMS=self.terms,
            M0=self.m0,
            N0=self.n0,
            GROUP=self.footprint.items,
            BAND=self.band,
        )

    def _stage_source(self, side: str, extent: int, p: Problem) -> str:
        """For the left operand of `p`."""
        along_k, load_width = reading(p.a, p.m, p.k, _width(p.dtype))
        pieces = (self.tile_k if along_k else extent) // load_width
        skew_rows, skew = self._skew(p.dtype, along_k, load_width)
        return load(
            "matmul_stage",
            SIDE=side,
            EXTENT=extent,
            ALONG_K=along_k,
            LOAD=load_width,
            LOADED=vector_type(p.a.dtype, load_width),
            HELD=vector_type(p.dtype, load_width),
            ACROSS=math.gcd(pieces, self.footprint.items),
            SKEW_ROWS=skew_rows,
            SKEW=skew,
        )

    @property
    def _lanes_n(self) -> int:
        """The width of the patch that a warp covers, in work-items."""
        return math.gcd(self.tile_n // self.n0, 8)

    def _check_registers(self) -> None:
        require(self.registers == 0 or 32 <= self.registers <= 255, "registers must be 32 to 255")

    def _check_warps(self, types: Types) -> None:
        height = WARP // self._lanes_n
        require(self.tile_m // self.m0 % height == 0, f"tile_m / m0 must be a multiple of {height}")

    def _skew(self, dtype: DType, along_k: bool, load_width: int) -> tuple[int, int]:
        """After how many values of k a local tile is padded, and by how many elements."""
        if not along_k:
            return 1, 0
        spread = BANK_ROW_BYTES // dtype.itemsize * load_width // self.tile_k
        return load_width, max(spread, _width(dtype))


@dataclass(frozen=True)
class TiledDots(Tiled):
    """Bytes stay in words of four along k, for dot product instructions. tile_k counts words."""

    name = "tiled_dots"
    terms = dots.TERMS

    def check(self, info: DeviceInfo, types: Types) -> None:
        require(types.widens_bytes, "dot products are for int8 only")
        super().check(info, types)

    def source(self, rt: Runtime, p: Problem) -> str:
        return "\n".join([dots.source(rt, p.types, True), super().source(rt, p)])


def _width(dtype: DType) -> int:
    return widest_vector(dtype, 4, VECTOR_BYTES)


def reading(x: Matrix, rows: int, k: int, width: int) -> tuple[bool, int]:
    """Whether neighbouring work-items read `x` along k, and how many elements each reads."""
    if x.has_aligned_rows(k, width):
        return True, width
    if x.transposed.has_aligned_rows(rows, width):
        return False, width
    return abs(x.column) <= abs(x.row), 1
