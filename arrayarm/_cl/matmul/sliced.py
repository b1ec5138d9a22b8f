"""float32 products on Hopper's tensor cores, with each operand cut into three bfloat16 slices."""

from dataclasses import dataclass

from ..._core.dtypes import float32
from .. import nvidia, watchdog
from ..runtime import Amend, DeviceInfo, Runtime
from ..sources import load
from .elements import header
from .plan import Plan, UnfitError, blocks, cut
from .problem import Problem, Types
from .strategy import Blocked, Footprint, require
from .tiled import Tiled

# Tensor cores truncate a sum of 16 terms. It takes this many for the roundings that they save to
# outweigh that, even where a few large terms make up the result.
LEAST_DEPTH = 1024
# Three stages, each with three slices of a step of the right operand and a flag.
LOCAL_BYTES = 3 * (3 * 16 * 128 * 2 + 4)
# The slowdown for each operand that is read an element at a time.
SINGLE_READ_HANDICAP = 1.1
# A group has its compute unit to itself, so nothing hides its start and end.
SETUP_TERMS = 96
# The elements that a work-item mirrors, which make one sector of memory.
MIRROR_ROWS = 8


@dataclass(frozen=True)
class Sliced(Blocked):
    """A tile that meets a value which slices cannot serve starts again, as a `Tiled` one."""

    name = "sliced"

    band: int = 8

    @property
    def footprint(self) -> Footprint:
        return self._plain.footprint

    def check(self, info: DeviceInfo, types: Types) -> None:
        require(types.are_all(float32), "slices are for float32 only")
        self._plain.check(info, types)
        require(info.local_bytes >= LOCAL_BYTES, "there is too little local memory")

    def suits(self, p: Problem) -> bool:
        return p.k >= LEAST_DEPTH

    def handicap(self, p: Problem) -> float:
        return SINGLE_READ_HANDICAP ** sum(_way(q).startswith("SINGLY") for q in (p, p.transposed))

    def setup_terms(self, p: Problem) -> int:
        return SETUP_TERMS

    def plan(self, plan: Plan, p: Problem, splits: int) -> None:
        _, _, step, group = self.footprint
        _, amend = self._instructions(plan.rt)
        with plan.splitting(p, cut(p.k, splits, step)) as (q, parts):
            kernel = plan.kernel("matmul_sliced", self.source(plan.rt, q), group=group, amend=amend)
            # At worst a tile is made twice.
            groups, cost = self.groups(q) * parts.splits, 2 * self.item_cost(q, parts.depth)
            plan.add(kernel, groups, group, q, parts, cost=cost, detail=str(self))
        if p.m == p.n and (p.a.row, p.a.column) == (p.b.column, p.b.row) and not p.beta:
            _plan_mirror(plan, p, group)

    def source(self, rt: Runtime, p: Problem) -> str:
        kernel = load("matmul_sliced", WAY_A=_way(p), WAY_B=_way(p.transposed))
        return "\n".join([self._plain.tile_source(p), self._instructions(rt)[0], kernel])

    @property
    def _plain(self) -> Tiled:
        return Tiled(128, 128, 16, 8, 8, self.band)

    def _instructions(self, rt: Runtime) -> tuple[str, Amend | None]:
        if not has_wgmma(rt):
            raise UnfitError("this device has no wgmma instructions")
        return load("matmul_hopper", "matmul_sliced_wgmma"), nvidia.unlock_hopper


def has_wgmma(rt: Runtime) -> bool:
    """Later generations have other instructions in their place."""
    return nvidia.ptx_capability(rt) == 90


def _plan_mirror(plan: Plan, p: Problem, group: int) -> None:
    """The order of the slices leaves x.T @ x not quite symmetric, which callers rely on."""
    sources = header(p.types), load("matmul_mirror", ROWS=MIRROR_ROWS)
    kernel = plan.kernel("matmul_mirror", *sources, group=group)
    groups = blocks(p.count * blocks(p.m, MIRROR_ROWS) * p.n, group)
    cost = MIRROR_ROWS * watchdog.cost(8, 2 * watchdog.LINE_BYTES)
    plan.add(kernel, groups, group, p, cut(p.k, 1), cost=cost, label="matmul_mirror")


def _way(p: Problem) -> str:
    """How the kernel reads the left operand."""
    if p.a.has_aligned_rows(p.k, 4):
        return "FOURS_ALONG_K"
    if p.a.transposed.has_aligned_rows(p.m, 2):
        return "PAIRS_ALONG_X"
    return "SINGLY_ALONG_K" if p.a.column == 1 else "SINGLY"
