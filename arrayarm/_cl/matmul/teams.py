"""Products of 16-bit floats and of bytes on Hopper's wgmma, which takes teams of four warps."""

from dataclasses import dataclass

from .. import nvidia
from ..runtime import Amend, DeviceInfo, Runtime
from ..sources import load
from .lines import lines_of
from .plan import UnfitError
from .problem import Problem, Types
from .sliced import has_wgmma
from .strategy import require
from .tensor import TiledTensor, adds_outside, ptx_words

# Of one instruction.
ROWS, MOST_COLUMNS = 64, 256
# A part that is added outside the tensor cores needs registers beside those of the sums.
MOST_COLUMNS_OF_A_PART = 128
# What a group can have on compute capability 9.0, though OpenCL reports less.
LOCAL_BYTES = 227 << 10
# After each row of sums in local memory, to part the banks of a warp's rows.
SUMS_PADDING = 8


@dataclass(frozen=True)
class TiledTeams(TiledTensor):
    """A team makes 32 * m0 rows of the tile, from operands that stay in local memory."""

    name = "tiled_teams"

    stages: int = 4

    def suits(self, p: Problem) -> bool:
        """The instruction transposes 16-bit floats only."""
        return not p.types.widens_bytes or all(lines_of(q).along_k for q in (p, p.transposed))

    def source(self, rt: Runtime, p: Problem) -> str:
        width = next((each for each in (4, 2) if p.c.has_aligned_rows(p.n, each)), 1)
        kernel = load("matmul_teams", SUMS_PITCH=self.tile_n + SUMS_PADDING)
        return f"{self._operands_source(rt, p, width)}\n{kernel}"

    def _amendment(self) -> Amend | None:
        return nvidia.unlock_hopper

    def _check_tiles(self, info: DeviceInfo, types: Types) -> None:
        short, long = (nbytes // types.a.itemsize for nbytes in (64, 128))
        require(self.tile_k in (short, long), f"tile_k must be {short} or {long}")
        require(2 <= self.m0 <= 2 * self.tile_m // ROWS, "m0 must be from 2 to tile_m / 32")
        require(ROWS <= self.tile_n <= MOST_COLUMNS, f"tile_n must be {ROWS} to {MOST_COLUMNS}")
        require(self.n0 == self.tile_n // 4, "n0 must be tile_n / 4")
        require(self.stages >= 3, "stages must be at least 3")
        require(self._local_bytes(types) <= LOCAL_BYTES, "there is too little local memory")

    def _local_bytes(self, types: Types) -> int:
        """The stages, which at the end hold the sums."""
        sums = self.tile_m * (self.tile_n + SUMS_PADDING) * types.sums.itemsize
        return max(self.stages * self._stage_bytes(types), sums)

    def _stages(self, info: DeviceInfo, types: Types) -> int:
        return self.stages

    def _columns(self, p: Problem) -> int:
        return min(self.tile_n, MOST_COLUMNS_OF_A_PART if adds_outside(p) else MOST_COLUMNS)

    def _instructions(self, rt: Runtime, p: Problem) -> str:
        if not has_wgmma(rt):
            raise UnfitError("this device has no wgmma instructions")
        depth, sums, operands, register = ptx_words(p.types)
        columns = self._columns(p)
        count = columns // 2
        d = ", ".join(f"%{i}" for i in range(count))
        start = f"m{ROWS}n{columns}{depth}.{sums}.{operands} {{{d}}}, %{count}, %{count + 1}, "
        transposes = ", ".join(f"{not lines_of(q).along_k:d}" for q in (p, p.transposed))
        end = "" if p.types.widens_bytes else f", 1, 1, {transposes}"
        macros = {
            "WGMMA(adds)": f'"wgmma.mma_async.sync.aligned.{start}" adds "{end};\\n"',
            "SUMS_IN(d)": ", ".join(f"{register}(d[{i}])" for i in range(count)),
        }
        return load(
            "matmul_hopper",
            "matmul_teams_wgmma",
            "matmul_async",
            WGMMA_COLUMNS=columns,
            STAGES_TEXT=f'"{self._local_bytes(p.types)}"',
            **macros,
        )
