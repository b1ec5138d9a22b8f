"""What each kind of device runs until it is tuned, and the figures by which strategies are costed.

The figures need only be right in proportion to one another.
"""

import re
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from ..runtime import Runtime
from . import dots
from .mma import TiledMma, has_mma
from .registers import Native, Reshaped, ReshapedRight
from .sliced import Sliced, has_wgmma
from .stacked import Stacked
from .strategy import Blocked
from .teams import TiledTeams
from .tensor import TiledTensor, has_tensor_cores
from .tiled import Tiled, TiledDots
from .vector import Columns, Rows

# Strategies, each with the share of the device's peak that it reaches on a product that suits it.
Table: TypeAlias = tuple[tuple[Blocked, float], ...]


@dataclass(frozen=True)
class Defaults:
    blocked: dict[int, Table]
    """By the bytes in an element; 4 serves smaller ones too."""
    matrix_vector: Rows
    dot: Rows
    columns: Columns
    stacked: Stacked
    direct_products: int
    """Below this many multiplications, no kernel repays its compilation."""
    unit_rate: float
    """float32 multiply-adds a second, on one compute unit."""
    bandwidth: float
    """Bytes a second, to and from global memory."""
    launch_seconds: float
    step_seconds: float
    """The least that one step along k takes: the wait for its operands."""
    busy_items: int
    """The work-items that keep a compute unit's arithmetic busy."""
    resident_items: int
    """The work-items that it holds at once, all of which it needs to keep the memory busy."""
    matrix_instructions: Table = ()
    """Each of these fits one size of float. Where memory is the limit, the first wins."""
    byte_instructions: Table = ()
    """The same, in their place, for bytes that make int32."""
    dot_products: Table = ()
    """For bytes that make int32, where the device has instructions for their dot products."""
    narrow_reads: dict[Rows | Columns, Rows | Columns] = field(default_factory=dict)
    """What takes a strategy's place where the matrix cannot be read in wide vectors."""
    part_moves: float = 2
    """What storing and adding a part of a split sum costs, in moves of its bytes."""


# Tiled(tile_m, tile_n, tile_k, m0, n0)
_NARROW_TILES: Table = (
    (Tiled(32, 32, 32, 4, 4), 0.57),
    (Tiled(64, 16, 32, 4, 4), 0.51),
    (Tiled(16, 128, 16, 4, 4), 0.54),
)
_WIDE_ELEMENT_TILES: Table = ((Tiled(64, 32, 16, 4, 4), 0.67), (Tiled(32, 32, 16, 4, 4), 0.62))

DESKTOP = Defaults(
    blocked={
        4: ((Tiled(128, 128, 8, 8, 8), 0.74), (Tiled(64, 64, 16, 8, 4), 0.68), *_NARROW_TILES),
        8: _WIDE_ELEMENT_TILES,
        16: ((Tiled(64, 32, 8, 4, 2), 0.6), (Tiled(16, 16, 8, 2, 2), 0.4)),
    },
    matrix_vector=Rows(group=256, lanes=256, vector_bytes=16, m0=4, unroll=2, aligned=True),
    dot=Rows(group=256, lanes=256, vector_bytes=16, m0=1, unroll=4, aligned=True),
    columns=Columns(group=256, lanes=256, vector_bytes=16, m0=1, unroll=8, aligned=True),
    stacked=Stacked(group=128, item_bytes=64, staged=True),
    direct_products=1 << 20,
    unit_rate=1e11,
    bandwidth=4e11,
    launch_seconds=8e-6,
    step_seconds=5e-7,
    busy_items=256,
    resident_items=1024,
    dot_products=((TiledDots(128, 64, 8, 8, 4), 2.4), (TiledDots(32, 32, 8, 4, 4), 1.8)),
)

_NVIDIA_ROWS = Rows(group=128, lanes=128, vector_bytes=16, m0=2, unroll=2, aligned=True)
_FOR_HALVES = (
    (TiledTeams(128, 256, 64, 2, 64), 14.5),
    (TiledTeams(128, 128, 64, 2, 32, stages=5), 9.9),
    (TiledTeams(128, 128, 32, 2, 32, stages=6), 9.2),
    (TiledTeams(64, 128, 64, 2, 32), 8),
    (TiledTeams(128, 64, 64, 2, 16), 6.7),
    (TiledTeams(64, 64, 64, 2, 16, stages=5), 6.2),
    (TiledTensor(128, 128, 32, 8, 16), 5.3),
    (TiledTensor(64, 64, 32, 4, 8), 4),
    (TiledTensor(32, 128, 32, 4, 8), 3.9),
    (TiledTensor(32, 32, 32, 4, 4), 2),
    (TiledTensor(64, 16, 32, 4, 4), 1.4),
)

NVIDIA = replace(
    DESKTOP,
    blocked={
        4: (
            (Tiled(128, 64, 16, 8, 8), 0.79),
            (Tiled(128, 128, 16, 8, 8, registers=128), 0.77),
            (Tiled(64, 64, 16, 8, 4), 0.68),
            (Tiled(128, 32, 32, 8, 4), 0.67),
            *_NARROW_TILES,
        ),
        8: _WIDE_ELEMENT_TILES,
        16: DESKTOP.blocked[16],
    },
    matrix_vector=_NVIDIA_ROWS,
    narrow_reads={
        _NVIDIA_ROWS: replace(_NVIDIA_ROWS, m0=4, unroll=4),
        DESKTOP.columns: replace(DESKTOP.columns, m0=2, unroll=16),
    },
    part_moves=4,
    matrix_instructions=(
        (Sliced(), 1.35),
        (TiledMma(64, 32, 16, 4, 4), 1.2),
        (TiledMma(32, 32, 16, 4, 4), 1.05),
        (TiledMma(64, 64, 16, 4, 8), 1.77),
        (TiledMma(128, 32, 8, 4, 8), 1.45),
        (TiledMma(32, 128, 8, 4, 8), 1.45),
        (TiledMma(128, 64, 8, 4, 8), 1.8),
        (TiledMma(64, 128, 8, 4, 8), 1.8),
        (TiledMma(128, 128, 8, 8, 8), 1.85),
        *_FOR_HALVES,
    ),
    # The same tiles hold twice as many bytes, and take as long.
    byte_instructions=tuple(
        (replace(each, tile_k=2 * each.tile_k), 2 * speed) for each, speed in _FOR_HALVES
    ),
    direct_products=1 << 21,
    unit_rate=2.4e11,
    bandwidth=2.8e12,
    launch_seconds=6e-6,
    step_seconds=2.5e-7,
    resident_items=2048,
)


def _mobile(*large: Blocked) -> Defaults:
    """For a GPU whose local memory is no faster than its cache."""
    small = ReshapedRight(2, 2, 4, 8, 8, h0=8, interleave_b=True, transpose_b=True)
    wide: Table = ((small, 0.4), (Native(2, 2, 4, 8, 8), 0.3))
    return Defaults(
        blocked={
            4: (*((each, 0.6) for each in large), (small, 0.35), (Native(4, 4, 4, 8, 8), 0.45)),
            8: wide,
            16: wide,
        },
        matrix_vector=Rows(group=64, lanes=16, vector_bytes=16, m0=4, unroll=1),
        dot=Rows(group=64, lanes=16, vector_bytes=16, m0=1, unroll=2),
        columns=Columns(group=64, lanes=16, vector_bytes=16, m0=1, unroll=4),
        stacked=Stacked(group=64, item_bytes=32, staged=False),
        direct_products=1 << 18,
        unit_rate=3e10,
        bandwidth=2e10,
        launch_seconds=4e-5,
        step_seconds=1e-7,
        busy_items=256,
        resident_items=512,
        dot_products=(
            (ReshapedRight(4, 4, 16, 4, 16, h0=4, interleave_b=True, transpose_b=True), 2),
            (Native(4, 4, 4, 8, 8), 1.2),
        ),
    )


def _mali_reshaped(m0: int, n0: int, k0: int, v0: int, h0: int) -> Reshaped:
    return Reshaped(m0, n0, k0, 4, 16, h0=h0, interleave_b=True, transpose_b=True, v0=v0)


MALI = _mobile(ReshapedRight(4, 4, 4, 4, 16, h0=16, interleave_b=True))
MALI_MODELS = {
    "G71": _mobile(_mali_reshaped(5, 4, 4, v0=2, h0=16)),
    "G72": _mobile(_mali_reshaped(5, 4, 4, v0=2, h0=16)),
    "G76": _mobile(_mali_reshaped(4, 4, 2, v0=8, h0=16)),
}
ADRENO = _mobile(ReshapedRight(8, 4, 4, 4, 16, h0=16, interleave_b=True))


def _cpu_table(m0: int, n0: int) -> Table:
    """A group's work-items run in turn on one core, and so share a panel of b from its cache."""
    tile = m0, n0, 1, 16, 1
    return (
        (Reshaped(*tile, transpose_a=True), 0.85),
        (ReshapedRight(*tile), 0.75),
        (Native(*tile), 0.72),
    )


def _cpu(m0: int, vector_bytes: int, *narrow: Table) -> Defaults:
    """With a tile of m0 rows of two vectors, and others for float32 products of few columns."""
    return Defaults(
        blocked={
            4: sum(narrow, _cpu_table(m0, vector_bytes // 2)),
            8: _cpu_table(m0, vector_bytes // 4),
            16: _cpu_table(m0 * 2 // 3, vector_bytes // 8),
        },
        matrix_vector=Rows(group=4, lanes=1, vector_bytes=vector_bytes, m0=4, unroll=2),
        dot=Rows(group=4, lanes=1, vector_bytes=vector_bytes, m0=1, unroll=4),
        columns=Columns(group=4, lanes=1, vector_bytes=vector_bytes, m0=8, unroll=1, depth=64),
        stacked=Stacked(group=4, item_bytes=4096, staged=False),
        direct_products=1 << 18,
        unit_rate=1.5e9 * vector_bytes,
        bandwidth=2e10,
        launch_seconds=2e-5,
        step_seconds=0,
        busy_items=1,
        resident_items=64,
    )


# By the bytes in a vector register: NEON and AVX-512 have 32 of them, and AVX2 has 16.
CPUS = {16: _cpu(8, 16), 32: _cpu(6, 32), 64: _cpu(12, 64, ((Native(8, 16, 1, 16, 1), 0.6),))}


def for_device(rt: Runtime) -> Defaults:
    """The defaults of the device's kind, less those for instructions that it lacks."""
    usual = _for_kind(rt)
    offered = {
        Sliced: has_wgmma,
        TiledMma: has_mma,
        TiledTensor: has_tensor_cores,
        TiledTeams: has_wgmma,
    }

    def available(table: Table) -> Table:
        return tuple(entry for entry in table if offered[type(entry[0])](rt))

    return replace(
        usual,
        matrix_instructions=available(usual.matrix_instructions),
        byte_instructions=available(usual.byte_instructions),
        dot_products=usual.dot_products if dots.offered(rt) else (),
    )


def _for_kind(rt: Runtime) -> Defaults:
    """The defaults of the device's model, or else of its family, or else of any desktop GPU."""
    family = rt.info.family
    if family == "cpu":
        return CPUS.get(4 * rt.device.native_vector_width_float, CPUS[16])
    if family == "mali":
        model = re.search(r"G\d+", rt.info.name)
        return MALI_MODELS.get(model[0] if model else "", MALI)
    if family == "nvidia":
        return NVIDIA
    return ADRENO if family == "adreno" else DESKTOP
