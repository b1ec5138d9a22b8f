"""16-bit floats and bytes on Hopper's wgmma if it is there, and else on an emulation."""

from dataclasses import dataclass

import pytest
from matmul_checks import check_types, emulation, types_named

from arrayarm._cl.matmul import tensor, trial
from arrayarm._cl.matmul.lines import lines_of
from arrayarm._cl.matmul.sliced import has_wgmma
from arrayarm._cl.matmul.strategy import Direct
from arrayarm._cl.matmul.teams import TiledTeams
from arrayarm._cl.sources import load

HALVES, SINGLE = "float16 float16 float16", "float16 float16 float32"
# What the emulation needs to align the stages.
SPARE_BYTES = 1024


@dataclass(frozen=True)
class Emulated(TiledTeams):
    def _amendment(self):
        return None

    def _instructions(self, rt, p):
        macros = load(
            WGMMA_COLUMNS=self._columns(p),
            LOCAL_BYTES=self._local_bytes(p.types),
            TRANSPOSES_A=not lines_of(p).along_k,
            TRANSPOSES_B=not lines_of(p.transposed).along_k,
        )
        return f"{macros}\n{emulation('teams', 'async')}"

    def source(self, rt, p):
        return super().source(rt, p).replace("*const stages =", "*stages =")


@pytest.fixture
def rt(opencl):
    return opencl._backend.runtime


def on(rt, names, *sizes):
    """A device too small for the emulation holds its plainest kernel to the same answers."""
    if has_wgmma(rt):
        return TiledTeams(*sizes, stages=3)
    strategy = Emulated(*sizes, stages=3)
    has_room = strategy._local_bytes(types_named(names)) + SPARE_BYTES <= rt.info.local_bytes
    return strategy if has_room and strategy.footprint.items <= rt.info.max_group else Direct()


@pytest.mark.parametrize(
    ("sizes", "names", "layouts", "extra"),
    [
        ((128, 128, 64, 2, 32), HALVES, "C C C", 0),
        ((128, 64, 32, 4, 16), "bfloat16 bfloat16 bfloat16", "F F strided", 0),
        ((64, 256, 32, 2, 64), SINGLE, "C C offset", 0),
        ((64, 64, 64, 2, 16), HALVES, "F C C", 2),
        ((64, 64, 32, 2, 16), SINGLE, "strided offset C", 1),
        ((64, 64, 128, 2, 16), "int8 uint8 int32", "C F C", 0),
        ((64, 128, 64, 2, 32), "uint8 int8 int32", "C F F", 3),
    ],
    ids=str,
)
def test_tiles_in_every_orientation(rt, sizes, names, layouts, extra):
    strategy = on(rt, names, *sizes)
    m, n = (size + 16 + extra for size in sizes[:2])
    for k, splits in [(16, 1), (4 * sizes[2] + 16, 1), (3 * sizes[2], 2)]:
        check_types(rt, strategy, names, (m, n, k + extra), layouts, splits=splits)
    shape, stacks = (16 + extra,) * 3, ((2, 1), (2,))
    check_types(rt, strategy, names, shape, layouts, stacks, alpha=-2, beta=3)


@pytest.mark.oclgrind
def test_tiny_teams(rt, monkeypatch):
    monkeypatch.setattr(tensor, "_proven", set())
    monkeypatch.setattr(trial, "prove", lambda *args: None)  # too large to simulate
    check_types(rt, on(rt, HALVES, 64, 64, 32, 2, 16), HALVES, (5, 7, 9))
