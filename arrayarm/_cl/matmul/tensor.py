"""Products of 16-bit floats and of bytes on NVIDIA's tensor cores."""

import warnings
from dataclasses import dataclass

import numpy as np

from ..._core.dtypes import DType, is_half
from ..._core.protocol import HostArray, Shape
from .. import nvidia
from ..runtime import DeviceInfo, Kernel, Runtime
from ..sources import load
from .elements import header
from .mma import MAX_STAGES
from .plan import Plan, UnfitError, cut
from .problem import Problem, Types, describe
from .strategy import Blocked, is_power_of_two, require
from .tiled import MAX_OUTPUT_BYTES, Tiled, reading

LEAST_CAPABILITY = 80
# The depth of a tile, which is that of two instructions.
TILE_K_BYTES = 64
# The sizes of a copy to local memory, and the slowdown for each operand that cannot have the first.
COPY_BYTES = 16, 8, 4
SHORT_COPY_HANDICAP = 1.3
# The tiles of depth that take as long as filling the stages and storing the sums.
SETUP_TILES = 8

_PTX_TYPES = {"float16": "f16", "bfloat16": "bf16", "int8": "s8", "uint8": "u8"}
# For a piece of a product that was cut where its lines are not aligned.
_PLAIN = Tiled(64, 64, 16, 8, 4)

_proven: set[Kernel] = set()


@dataclass(frozen=True)
class TiledTensor(Tiled):
    """A warp makes 8 * m0 rows of 4 * n0 outputs. Each kernel is tried on a known product first."""

    name = "tiled_tensor"

    def check(self, info: DeviceInfo, types: Types) -> None:
        Blocked.check(self, info, types)
        are_halves = is_half(types.a) and types.a == types.b
        require(are_halves or types.widens_bytes, "it is for float16, bfloat16 and int8 only")
        depth = TILE_K_BYTES // types.a.itemsize
        require(self.tile_k == depth, f"tile_k must be {depth}")
        sizes = self.tile_m, self.tile_n, self.m0, self.n0
        require(all(map(is_power_of_two, sizes)), "tile_m, tile_n, m0 and n0 are powers of two")
        require(4 <= self.m0 <= self.tile_m // 8, "m0 must be from 4 to tile_m / 8")
        require(4 <= self.n0 <= self.tile_n // 4, "n0 must be from 4 to tile_n / 4")
        require(self.m0 * self.n0 * types.sums.itemsize <= MAX_OUTPUT_BYTES, "m0 * n0 is too large")
        items, extents = self.footprint.items, (self.tile_m, self.tile_n)
        require(items <= info.max_group, f"groups of {items} are too large for this device")
        # All work-items together copy whole lines, and no more than a tile.
        least, most = max(extents) * types.a.itemsize, min(extents) * TILE_K_BYTES
        shares_evenly = least <= items * min(COPY_BYTES) and items * max(COPY_BYTES) <= most
        require(shares_evenly, f"{items} work-items cannot share the copying of these tiles")
        require(self._stages(info) >= 2, "there is too little local memory")
        self._check_registers()

    def suits(self, p: Problem) -> bool:
        return all(_copying(side)[1] for side in (p, p.transposed))

    def handicap(self, p: Problem) -> float:
        sizes = (_copying(side)[1] * side.a.dtype.itemsize for side in (p, p.transposed))
        return SHORT_COPY_HANDICAP ** sum(size < max(COPY_BYTES) for size in sizes)

    def setup_terms(self, p: Problem) -> int:
        return SETUP_TILES * self.tile_k

    def plan(self, plan: Plan, p: Problem, splits: int) -> None:
        if self.suits(p):
            super().plan(plan, p, splits)
        else:
            _PLAIN.plan(plan, p, splits)

    def kernel(self, plan: Plan, p: Problem) -> Kernel:
        kernel = super().kernel(plan, p)
        if kernel not in _proven:
            self._prove(plan.rt, kernel, p)
            _proven.add(kernel)
        return kernel

    def source(self, rt: Runtime, p: Problem) -> str:
        return "\n".join(
            [
                header(p.types, 2, aligned=True),
                self._sizes_source,
                self._instructions(rt, p.types),
                _operand_source("a", self.tile_m, p),
                _operand_source("b", self.tile_n, p.transposed),
                load("matmul_result", WHOLE_RESULT=p.c.has_aligned_rows(p.n, 2)),
                load("matmul_tensor", STAGES=self._stages(rt.info)),
            ]
        )

    def _stages(self, info: DeviceInfo) -> int:
        return min(info.local_bytes // ((self.tile_m + self.tile_n) * TILE_K_BYTES), MAX_STAGES)

    def _instructions(self, rt: Runtime, types: Types) -> str:
        if not has_tensor_cores(rt):
            raise UnfitError("this device has no matrix instructions for these dtypes")
        shape, sums, register = ("k32", "s32", "r") if types.widens_bytes else ("k16", "f32", "f")
        operands = ".".join(_PTX_TYPES[dtype.name] for dtype in (types.a, types.b))
        return load(
            "matmul_tensor_mma",
            "matmul_async",
            FORM=f'"m16n8{shape}.row.col.{sums}.{operands}.{sums}"',
            SUM=f'"+{register}"',
            WIDEST_COPY_CACHE='"cg"',
        )

    def _prove(self, rt: Runtime, kernel: Kernel, p: Problem) -> None:
        """Raise UnfitError unless the kernel for `p` is right on a product that lies as `p` does.

        That has partial tiles along each axis, and is deep enough to use every stage twice.
        """
        m, n, k = self.tile_m + 16, self.tile_n + 16, 2 * MAX_STAGES * self.tile_k + 16
        generator = np.random.default_rng(0)
        lines, views = [], []
        for side, length in ((p, m), (p.transposed, n)):
            lines.append(host := _exact_numbers(generator, (length, k), side.a.dtype))
            views.append(
                rt.upload(host) if _copying(side)[0] else rt.upload(host.T).permute((1, 0))
            )
        expected = (lines[0].astype(np.int32) @ lines[1].astype(np.int32).T).astype(p.dtype)
        a, b = views[0], views[1].permute((1, 0))
        out = rt.upload(np.full((m, n), 77, p.c.dtype))
        known = describe(a, b, out)
        trial, cost = Plan(rt, known), self.item_cost(known, k)
        group, label = self.footprint.items, "matmul_trial"
        trial.add(kernel, self.groups(known), group, known, cut(k, 1), cost=cost, label=label)
        try:
            trial.run(a, b, out)
        except rt.cl.Error as error:
            raise UnfitError(f"{self} cannot be launched") from error
        if not np.array_equal(rt.download(out), expected.astype(p.c.dtype)):
            fault = f"the kernel {self} gives a wrong result on {rt.info.name}"
            warnings.warn(f"{fault}, so matmul uses another", RuntimeWarning, stacklevel=2)
            raise UnfitError(fault)


def has_tensor_cores(rt: Runtime) -> bool:
    return nvidia.ptx_capability(rt) >= LEAST_CAPABILITY


def _copying(p: Problem) -> tuple[bool, int]:
    """Whether the left operand's lines run along k, and the elements in a copy: 0 if none fits."""
    for nbytes in COPY_BYTES:
        along_k, width = reading(p.a, p.m, p.k, nbytes // p.a.dtype.itemsize)
        if width > 1:
            return along_k, width
    return False, 0


def _operand_source(side: str, extent: int, p: Problem) -> str:
    """For the left operand of `p`."""
    along_k, width = _copying(p)
    return load("matmul_tensor_operand", SIDE=side, EXTENT=extent, ALONG_K=along_k, LOAD=width)


def _exact_numbers(generator: np.random.Generator, shape: Shape, dtype: DType) -> HostArray:
    """Any bytes, or floats so small and whole that their sums are exact in any order."""
    low, high = (-8, 9) if is_half(dtype) else (0, 256)
    return generator.integers(low, high, shape).astype(dtype)
