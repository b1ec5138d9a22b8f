"""float64 tiles on NVIDIA's matrix instructions, which keep full precision."""

from dataclasses import dataclass

from ..._core.dtypes import DType, float64
from .. import nvidia
from ..runtime import Runtime
from ..sources import load
from .elements import header
from .plan import UnfitError
from .problem import Problem, Types
from .strategy import require
from .tiled import Tiled, reading

# The compute capabilities whose float64 matrix instructions are faster than their plain ones.
MMA_CAPABILITIES = (80, 90, 100)
# The most tiles in local memory at once, where there is room for them.
MAX_STAGES = 4


@dataclass(frozen=True)
class TiledMma(Tiled):
    name = "tiled_mma"

    def setup_terms(self, p: Problem) -> int:
        return self.m0 * self.n0

    def source(self, rt: Runtime, p: Problem) -> str:
        stage_bytes = (self.tile_m + self.tile_n) * self.tile_k * p.dtype.itemsize
        stages = min(rt.info.local_bytes // stage_bytes, MAX_STAGES)
        return "\n".join(
            [
                header(p.types, 2, aligned=True),
                self._sizes_source,
                self._instructions(rt),
                _copy_source("a", self.tile_m, p),
                _copy_source("b", self.tile_n, p.transposed),
                load("matmul_result", WHOLE_RESULT=p.c.has_aligned_rows(p.n, 2)),
                load("matmul_tiled_mma", STAGES=stages),
            ]
        )

    def _check_warps(self, types: Types) -> None:
        require(types.are_all(float64), "matrix instructions are for float64 only")
        require(self.tile_k >= 8, "tile_k must be at least 8")
        require(self.n0 % 4 == 0, "n0 must be a multiple of 4")
        require(self.tile_m // self.m0 % 8 == 0, "tile_m / m0 must be a multiple of 8")
        require(self.tile_n // self.n0 % 4 == 0, "tile_n / n0 must be a multiple of 4")

    def _skew(self, dtype: DType, along_k: bool, load_width: int) -> tuple[int, int]:
        return 1, 0

    def _instructions(self, rt: Runtime) -> str:
        if not has_mma(rt):
            raise UnfitError("this device has no float64 matrix instructions")
        return load("matmul_mma", "matmul_async", CAPABILITY=nvidia.ptx_capability(rt))


def has_mma(rt: Runtime) -> bool:
    return nvidia.ptx_capability(rt) in MMA_CAPABILITIES


def _copy_source(side: str, extent: int, p: Problem) -> str:
    """For the left operand of `p`."""
    along_k, width = reading(p.a, p.m, p.k, 2)
    # The L1 cache matters only for a thin operand, where many lanes repeat its last line.
    copying = {"ALONG_K": along_k, "LOAD": width, "SKIPS_L1": p.m >= extent}
    return load("matmul_copy", SIDE=side, EXTENT=extent, **copying)
