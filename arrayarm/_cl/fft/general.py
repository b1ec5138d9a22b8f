"""The pass that takes its line as an argument, so that one program serves every length."""

import struct
from functools import cache, partial

from ..._core.dtypes import DType, complex64, real_of
from ..floating import RESERVED_LOCAL_BYTES
from ..nvidia import register_limit
from ..runtime import Kernel, Runtime
from ..sources import load
from . import butterflies, passes
from .passes import GROUP_SIZE, MAX_TILE_BYTES, MIN_RUN_BYTES, SMALL_GROUP_SIZE, Line

PRIMES = (7, 5, 3, 2)
# The elements that a work-item holds in registers, which is also the largest radix.
HELD = 16
# Left free, NVIDIA's compiler takes so many registers for complex64 that few groups fit.
NVIDIA_REGISTERS = 96


def plan_lines(rt: Runtime, dtype: DType, length: int, inner: int, size: int) -> list[Line]:
    """For transforms of `size` elements in all."""
    factors = passes.prime_factors(length, PRIMES)
    assert factors is not None
    largest, run = pass_kernel(rt, dtype).fit_group(GROUP_SIZE), _run(dtype)
    options = [
        passes.fewest_lines(factors, partial(_fit, rt, dtype, group, size), inner, run)
        for group in (min(largest, SMALL_GROUP_SIZE), largest)
    ]
    return min(options, key=len)


def _fit(
    rt: Runtime, dtype: DType, group: int, size: int, length: int, _passes: int, wanted: int
) -> Line:
    factors = passes.prime_factors(length, PRIMES) or []
    sixteens, twos = divmod(factors.count(2), 4)
    radices = [16] * sixteens + [1 << twos] * (twos > 0) + [f for f in factors if f != 2]
    lanes = max((-(-length // (radix * (HELD // radix))) for radix in radices), default=1)
    run = _run(dtype)
    lanes = max(lanes, min(length, run))
    # Few lines are shared among all the units, and each has more work-items to move it.
    spread = max(size // (length * rt.info.compute_units), wanted)
    tile_lines = min(group // lanes, _tile(rt, dtype) // _pitch(length), spread)
    if tile_lines > run:
        tile_lines -= tile_lines % run
    return Line(length, tuple(radices), group, tile_lines)


def _run(dtype: DType) -> int:
    return MIN_RUN_BYTES // dtype.itemsize


def _pitch(length: int) -> int:
    """An odd one puts the same element of neighbouring lines in different banks."""
    return (length + length // 16) | 1


def _tile(rt: Runtime, dtype: DType) -> int:
    room = min(MAX_TILE_BYTES, rt.info.local_bytes) - RESERVED_LOCAL_BYTES
    return min(room // dtype.itemsize, GROUP_SIZE * (_pitch(HELD) + 1))


def tiling(line: Line) -> bytes:
    """The struct of fft_line.cl."""
    radices = passes.packed(line.radices)
    return struct.pack("Q3i4x", radices, line.length, _pitch(line.length), line.tile_lines)


def pass_kernel(rt: Runtime, dtype: DType) -> Kernel:
    return kernel(rt, dtype, "fft_pass", f"PPPPPB{real_of(dtype).char}B")


def kernel(rt: Runtime, dtype: DType, name: str, signature: str) -> Kernel:
    """The program also has the kernels of fft_tables.cl."""
    options = register_limit(rt, NVIDIA_REGISTERS if dtype == complex64 else 0)
    return rt.kernel(name, _source(dtype, _tile(rt, dtype)), signature, options)


@cache
def _source(dtype: DType, tile: int) -> str:
    parts = [passes.common_source(dtype, "fft_tables"), load("fft_line", HELD=HELD, TILE=tile)]
    for radix in (*PRIMES, 4, 8, 16):
        names = {
            "DFT": f"dft_{radix}",
            "READ_BUTTERFLIES": f"read_radix_{radix}",
            "WRITE_BUTTERFLIES": f"write_radix_{radix}",
        }
        parts += butterflies.source(radix), load("fft_stage", RADIX=radix, **names)
    return "\n".join([*parts, load("fft")])
