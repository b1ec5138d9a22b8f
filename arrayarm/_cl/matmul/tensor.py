"""Products of 16-bit floats and of bytes on NVIDIA's tensor cores."""

from dataclasses import dataclass, replace

from ..._core.dtypes import float32, is_half
from .. import nvidia
from ..runtime import DeviceInfo, Kernel, Runtime
from ..sources import load
from . import trial
from .elements import header
from .lines import COPY_BYTES, aligned, aligned_size, lines_of, operand_source
from .mma import MAX_STAGES
from .plan import Plan, UnfitError, blocks
from .problem import Problem, Types
from .strategy import Blocked, is_power_of_two, require
from .tiled import MAX_OUTPUT_BYTES, Tiled

LEAST_CAPABILITY = 80
# The depth of a tile, which is that of two instructions.
TILE_K_BYTES = 64
# The slowdown for each operand that is copied in less than the widest pieces.
SHORT_COPY_HANDICAP = 1.6
ADDING_OUTSIDE_HANDICAP = 1.35
# A byte of the result takes as long as this many of the operands, since nothing else overlaps it.
STORING_SLOWDOWN = 2
# Up to this depth, the drift of a truncated sum is small beside its rounding to 16 bits.
HIDDEN_DRIFT_DEPTH = 8192

_PTX_TYPES = {"float16": "f16", "bfloat16": "bf16", "int8": "s8", "uint8": "u8"}

_proven: set[Kernel] = set()


@dataclass(frozen=True)
class TiledTensor(Tiled):
    """A warp makes 8 * m0 rows of 4 * n0 outputs. Each kernel is tried on a known product first."""

    name = "tiled_tensor"

    def check(self, info: DeviceInfo, types: Types) -> None:
        Blocked.check(self, info, types)
        are_halves = is_half(types.a) and types.a == types.b
        require(are_halves or types.widens_bytes, "it is for float16, bfloat16 and int8 only")
        sizes = self.tile_m, self.tile_n, self.m0, self.n0
        require(all(map(is_power_of_two, sizes)), "tile_m, tile_n, m0 and n0 are powers of two")
        self._check_tiles(info, types)
        require(self.m0 * self.n0 * types.sums.itemsize <= MAX_OUTPUT_BYTES, "m0 * n0 is too large")
        items = self.footprint.items
        require(items <= info.max_group, f"groups of {items} are too large for this device")
        # All work-items together copy whole lines, and no more than a tile.
        sides = [extent * types.a.itemsize for extent in (self.tile_m, self.tile_n)]
        least, most = max(sides), min(sides) * self.tile_k
        shares_evenly = least <= items * min(COPY_BYTES) and items * max(COPY_BYTES) <= most
        require(shares_evenly, f"{items} work-items cannot share the copying of these tiles")
        self._check_registers()

    def packed_elements(self, p: Problem) -> list[int]:
        return [aligned_size(side) for side in (p, p.transposed) if lines_of(side).needs_aligning]

    def scratch(self, p: Problem) -> int:
        return blocks(super().scratch(p) * p.a.dtype.itemsize, p.dtype.itemsize)

    def accurate_depth(self, p: Problem) -> int:
        return HIDDEN_DRIFT_DEPTH if p.ends_rounded else super().accurate_depth(p)

    def handicap(self, p: Problem) -> float:
        sizes = (lines_of(side).copy_bytes for side in (p, p.transposed))
        copying = SHORT_COPY_HANDICAP ** sum(size < max(COPY_BYTES) for size in sizes)
        return copying * (ADDING_OUTSIDE_HANDICAP if adds_outside(p) else 1)

    def setup_terms(self, p: Problem) -> int:
        stored = STORING_SLOWDOWN * self.tile_m * self.tile_n * p.c.dtype.itemsize
        return stored * self.tile_k // self._stage_bytes(p.types)

    def plan(self, plan: Plan, p: Problem, splits: int) -> None:
        a, b = aligned(plan, "a", p), aligned(plan, "b", p.transposed).transposed
        super().plan(plan, replace(p, a=a, b=b), splits)

    def kernel(self, plan: Plan, p: Problem) -> Kernel:
        kernel = super().kernel(plan, p)
        if kernel not in _proven:
            trial.prove(plan.rt, self, kernel, p, self._stages(plan.rt.info, p.types))
            _proven.add(kernel)
        return kernel

    def source(self, rt: Runtime, p: Problem) -> str:
        result = load("matmul_result", WHOLE_RESULT=p.c.has_aligned_rows(p.n, 2))
        return "\n".join([self._operands_source(rt, p, 2), result, load("matmul_tensor")])

    def _operands_source(self, rt: Runtime, p: Problem, width: int) -> str:
        """All that goes before the kernel, which stores vectors of `width` sums."""
        return "\n".join(
            [
                header(p.types, width, aligned=True),
                self._sizes_source,
                load(STAGES=self._stages(rt.info, p.types), ADDS_OUTSIDE=adds_outside(p)),
                self._instructions(rt, p),
                operand_source("a", self.tile_m, p),
                operand_source("b", self.tile_n, p.transposed),
                load("matmul_tensor_stages"),
            ]
        )

    def _check_tiles(self, info: DeviceInfo, types: Types) -> None:
        depth = TILE_K_BYTES // types.a.itemsize
        require(self.tile_k == depth, f"tile_k must be {depth}")
        require(4 <= self.m0 <= self.tile_m // 8, "m0 must be from 4 to tile_m / 8")
        require(4 <= self.n0 <= self.tile_n // 4, "n0 must be from 4 to tile_n / 4")
        require(self._stages(info, types) >= 2, "there is too little local memory")

    def _stage_bytes(self, types: Types) -> int:
        return (self.tile_m + self.tile_n) * self.tile_k * types.a.itemsize

    def _stages(self, info: DeviceInfo, types: Types) -> int:
        return min(info.local_bytes // self._stage_bytes(types), MAX_STAGES)

    def _instructions(self, rt: Runtime, p: Problem) -> str:
        if not has_tensor_cores(rt):
            raise UnfitError("this device has no matrix instructions for these dtypes")
        depth, sums, operands, register = ptx_words(p.types)
        return load(
            "matmul_tensor_mma",
            "matmul_async",
            FORM=f'"m16n8{depth}.row.col.{sums}.{operands}.{sums}"',
            SUM=register,
        )


def has_tensor_cores(rt: Runtime) -> bool:
    return nvidia.ptx_capability(rt) >= LEAST_CAPABILITY


def adds_outside(p: Problem) -> bool:
    """Tensor cores truncate a sum of floats, which makes a long one drift towards zero."""
    return p.dtype == float32 and not p.ends_rounded


def ptx_words(types: Types) -> tuple[str, str, str, str]:
    """An instruction's depth, the types of its sums and its operands, and the sums' constraint."""
    operands = ".".join(_PTX_TYPES[dtype.name] for dtype in (types.a, types.b))
    if types.widens_bytes:
        return "k32", "s32", operands, '"+r"'
    return "k16", "f32", operands, '"+f"'
