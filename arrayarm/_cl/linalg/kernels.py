"""The programs of one device and dtype, and how work is shared among teams and groups."""

import struct
from collections.abc import Callable
from functools import cache

from ..._core.dtypes import DType
from .. import watchdog
from ..floating import RESERVED_LOCAL_BYTES, floating_source
from ..runtime import Kernel, Runtime

# Powers of two. A processor runs a group's work-items in turn, so idle ones cost it time.
GPU_GROUP_SIZE = 256
CPU_GROUP_SIZE = 64
# Columns that a blocked LU or QR factorisation takes at a time; halved until a block fits.
PANEL_WIDTH = 32
# The local memory of a group of teams. Less lets more groups share a compute unit.
MAX_TILE_BYTES = 48 * 1024
# Finite matrices need about ten; the bound is for those that are not.
MAX_JACOBI_SWEEPS = 40
# A step, in which kernels state their cost, is a multiply-add with one operand to fetch and this
# many instructions around it. A barrier or a division takes as long as several steps.
STEP_INSTRUCTIONS = 6
SLOW_STEPS = 8

_DIRECT = ("linalg_teams", "linalg_lu", "linalg_cholesky", "linalg_householder", "linalg_qr")
_JACOBI = ("linalg_teams", "linalg_householder", "linalg_jacobi")
_KERNELS = {
    "lu_small": (_DIRECT, "BLPBPBPPiqi"),
    "lu_panel": (_DIRECT, "PqqiiiPPP"),
    "lu_rows": (_DIRECT, "PqqiiqqP"),
    "lu_substitute": (_DIRECT, "Pqqiqii"),
    "lu_determinant": (_DIRECT, "PqiiPP"),
    "cholesky_panel": (_DIRECT, "BLPBPPPiiii"),
    "qr_small": (_DIRECT, "BLPBPPiiii"),
    "qr_panel": (_DIRECT, "PqPPqqqqi"),
    "qr_scale_column": (_DIRECT, "PqPqqqqPP"),
    "qr_reflect_column": (_DIRECT, "PqPPqqqqPPP"),
    "jacobi_scale": (_JACOBI, "PBPPqqi"),
    "jacobi_equilibrate": (_JACOBI, "BLPBPPPqii"),
    "jacobi_eigh": (_JACOBI, "BLPBPPPii"),
    "jacobi_svd": (_JACOBI, "BLPBPPPPii"),
}
_TEAMING = struct.Struct("q3i4x")


class Kernels:
    """Launches kernels by name, each always with the same size of group."""

    def __init__(self, rt: Runtime, dtype: DType) -> None:
        self._rt = rt
        self._dtype = dtype
        instructions = STEP_INSTRUCTIONS + watchdog.effort(dtype)
        self._step_cost = watchdog.cost(instructions, dtype.itemsize)
        self._local_step_cost = watchdog.cost(instructions)
        self.most_steps = watchdog.longest_loop(rt.job_seconds, self._step_cost)
        """Those that a work-item has time for."""
        self._built: dict[str, tuple[Kernel, int]] = {}
        self._max_group = GPU_GROUP_SIZE if rt.info.is_gpu else CPU_GROUP_SIZE
        while self._max_group > rt.info.max_group:
            self._max_group //= 2
        tile_bytes = min(MAX_TILE_BYTES, rt.info.local_bytes) - RESERVED_LOCAL_BYTES
        self.tile_elements = tile_bytes // dtype.itemsize
        self.panel = min(PANEL_WIDTH, self._max_group)
        # A diagonal block, beside a few values for each work-item.
        while self.panel * (self.panel + 2) + 3 * self._max_group > self.tile_elements:
            self.panel //= 2

    def _get(self, name: str) -> tuple[Kernel, int]:
        if name not in self._built:
            files, signature = _KERNELS[name]
            source = floating_source(
                self._dtype,
                *files,
                PANEL=self.panel,
                MAX_GROUP=self._max_group,
                MAX_SWEEPS=MAX_JACOBI_SWEEPS,
            )
            kernel = self._rt.kernel(name, source, signature)
            group = min(self._max_group, kernel.max_group)
            if group < self.panel:
                raise RuntimeError(
                    f"{self._rt.name} runs {name} in groups of {group} work-items, and it needs "
                    f"{self.panel}: move the array to the cpu device"
                )
            self._built[name] = kernel, group
        return self._built[name]

    def group_size(self, name: str) -> int:
        return self._get(name)[1]

    def panel_width(self, steps: Callable[[int], float]) -> int:
        """The widest panel for whose `steps` a work-item has time; 0 if there is none."""
        width = self.panel
        while width and steps(width) > self.most_steps:
            width //= 2
        return width

    def run_groups(self, name: str, groups: int, *args: object, steps: float) -> None:
        """`steps` are those of the busiest work-item."""
        kernel, group = self._get(name)
        kernel((groups * group,), (group,), *args, cost=steps * self._step_cost)

    def run_items(self, name: str, items: int, *args: object, steps: float) -> None:
        self.run_groups(name, -(-items // self.group_size(name)), *args, steps=steps)

    def run_teams(
        self, name: str, units: int, lanes: int, elements: int, *args: object, steps: float
    ) -> None:
        """A team for each unit of work, with up to `lanes` lanes and a tile of `elements`.

        `steps` are those of a lane, if there are so many.
        """
        kernel, group = self._get(name)
        cost = steps * -(-lanes // group) * self._local_step_cost
        lanes = min(lanes, group)
        teams = min(group // lanes, self.tile_elements // elements, units)
        plan = _TEAMING.pack(units, lanes, teams, elements)
        tiles = self._rt.cl.LocalMemory(teams * elements * self._dtype.itemsize)
        kernel((-(-units // teams) * group,), (group,), plan, tiles, *args, cost=cost)


kernels_for = cache(Kernels)
