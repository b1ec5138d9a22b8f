"""The pass that is compiled for the length of its line, for large arrays on a GPU."""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import pairwise

from ..._core.dtypes import DType, complex64, real_of
from ..floating import RESERVED_LOCAL_BYTES
from ..loops import CACHED_PLANS
from ..nvidia import register_limit
from ..runtime import Kernel, Runtime
from ..sources import load
from . import butterflies, passes
from .passes import GROUP_SIZE, MAX_TILE_BYTES, MIN_RUN_BYTES, SMALL_GROUP_SIZE, Flag, Form, Line

PRIMES = (31, 29, 23, 19, 17, 13, 11, 7, 5, 3, 2)
# The elements that a work-item holds. It takes more only to widen the runs of memory
# that a group touches, or to save a pass.
HELD = 16
# Runs of adjacent bytes: the length worth holding more for, and that beyond which none is quicker.
GOOD_RUN_BYTES = 64
FULL_RUN_BYTES = 128
_BANK_BYTES = 128
_WARP = 32
# Keeps room for two groups of complex64 where a work-item holds twice as many.
NVIDIA_REGISTERS = 128


def plan_lines(rt: Runtime, dtype: DType, length: int, inner: int) -> list[Line] | None:
    """None if the length has a large prime factor, or the device is too small."""
    if (factors := passes.prime_factors(length, PRIMES)) is None:
        return None
    group = min(GROUP_SIZE, rt.info.max_group)
    room = min(MAX_TILE_BYTES, rt.info.local_bytes) - RESERVED_LOCAL_BYTES
    fit = partial(_fit, dtype.itemsize, group, room, inner)
    lines = passes.fewest_lines(factors, fit, inner, MIN_RUN_BYTES // dtype.itemsize)
    return lines if all(line.tile_lines for line in lines) else None


def _fit(
    itemsize: int, group: int, room: int, inner: int, length: int, count: int, _wanted: int
) -> Line:
    """The line for one of `count` passes, with `room` bytes of local memory."""
    run = GOOD_RUN_BYTES // itemsize
    wanted = min(inner, run) if count == 1 else run
    full = FULL_RUN_BYTES // itemsize if wanted == run else wanted
    best = Line(length, (), 0, 0)
    if length > 3 * HELD * group:
        return best
    ways = [(HELD, 1), (2 * HELD, 1), (2 * HELD, 2)]
    if wanted == 1 and itemsize == 8:  # a line that fills local memory by itself
        ways.append((3 * HELD, 2))
    for held, parts in ways:
        # A short line still needs a few work-items, to touch adjacent memory.
        most = held if wanted > 1 else min(held, max(length // 4, 4))
        bounds = [(most, group // (wanted >> halved)) for halved in range(wanted.bit_length())]
        options = (_stages(length, *bound) for bound in (*bounds, (held, group)))
        if (stages := next(filter(None, options), None)) is None:
            continue
        radices, lanes = stages
        tiles = [
            Line(length, radices, lanes * lines, lines, parts)
            for lines in range(1, group // lanes + 1)
            if wanted == 1 or lines == wanted or lines % min(run, 1 << lines.bit_length() - 1) == 0
        ]
        fitting = (line for line in tiles if _local_bytes(line, itemsize, count > 1) <= room)
        line = min(fitting, key=partial(_drawbacks, full), default=best)
        if line.tile_lines >= wanted:
            return line
        if line.tile_lines > best.tile_lines:
            best = line
    return best


def _drawbacks(wanted: int, line: Line) -> tuple[int, bool, int]:
    leaves_idle = -line.group % _WARP > line.group / 7
    return max(wanted - line.tile_lines, 0), leaves_idle, abs(line.group - SMALL_GROUP_SIZE)


@lru_cache(CACHED_PLANS)
def _stages(length: int, held: int, most_lanes: int) -> tuple[tuple[int, ...], int] | None:
    """The radices and lanes that fill the fewest registers over all stages, idle ones included."""
    options = [
        (lanes * sum(filled), max(filled), radices, lanes)
        for radices in _factorings(length, min(held, 2 * HELD))
        for lanes in {
            -(-length // (r * turns)) for r in radices for turns in range(1, held // r + 1)
        }
        if max(filled := [_held(length, radix, lanes) for radix in radices]) <= held
        and lanes <= most_lanes
        and len(radices) * passes.RADIX_BITS <= 64
    ]
    return min(options)[2:] if options else None


def _factorings(length: int, largest: int) -> Iterator[tuple[int, ...]]:
    if length == 1:
        yield ()
    for radix in range(2, largest + 1):
        if length % radix == 0:
            yield from ((radix, *rest) for rest in _factorings(length // radix, radix))


def _held(length: int, radix: int, lanes: int) -> int:
    return -(-length // (radix * lanes)) * radix


def _gaps(line: Line, itemsize: int) -> Iterator[tuple[int, int]]:
    """For each stage: the length of the transforms it makes, and the cells left after each."""
    span = 1
    for radix in line.radices:
        clashes = radix % 2 == 0 and span * itemsize < _BANK_BYTES * line.parts
        yield span * radix, span if clashes and span * radix < line.length else 0
        span *= radix


def _pitch(line: Line, itemsize: int, across: bool) -> int:
    """One that starts each line in the bank after those that the line before is using."""
    banks = _BANK_BYTES * line.parts // itemsize
    used = max(line.length // span * (span + gap) for span, gap in _gaps(line, itemsize))
    lanes = line.group // line.tile_lines
    if lanes >= banks and not across:
        return used
    step = max(banks // line.tile_lines, 1) if across else lanes
    return used | 1 if step == 1 else used + (step - used) % banks


def _local_bytes(line: Line, itemsize: int, has_roots: bool) -> int:
    pitch = max(_pitch(line, itemsize, across) for across in (False, True))
    roots = line.radices[-1] | 1 if has_roots else 0
    return line.tile_lines * (pitch * itemsize // line.parts + roots * itemsize)


def pass_kernel(
    rt: Runtime, dtype: DType, line: Line, flags: Flag, forms: tuple[Form, Form], is_last: bool
) -> Kernel:
    radices, lanes = line.radices, line.group // line.tile_lines
    held = max(_held(line.length, radix, lanes) for radix in radices)
    rounds = 2 if flags & Flag.CONVOLVE else 1
    made = list(zip(radices, _gaps(line, dtype.itemsize), strict=True)) * rounds
    stages = [
        f"next_stage(held, tile, {'twiddles' if span < line.length else 'target_weights'}, "
        f"{before}, {span}, {gap}, {radix}, {int(not number)});"
        for number, ((before, (span, gap)), (radix, _)) in enumerate(pairwise(made))
    ]
    calls = [
        f"    if (radix == {radix}) dft_{radix}(held + {first});"
        for radix in sorted(set(radices))
        for first in range(0, _held(line.length, radix, lanes), radix)
    ]
    body = load(
        "fft_fixed",
        LENGTH=line.length,
        LANES=lanes,
        LINES=line.tile_lines,
        HELD=held,
        PITCH=_pitch(line, dtype.itemsize, bool(flags & (Flag.LOAD_ACROSS | Flag.STORE_ACROSS))),
        PARTS=line.parts,
        FLAGS=int(flags & ~(Flag.CONJUGATE_SOURCE | Flag.CONJUGATE_TARGET)),
        SOURCE_FORM=int(forms[0]),
        TARGET_FORM=int(forms[1]),
        IS_LAST=is_last,
        FIRST_RADIX=radices[0],
        LAST_RADIX=radices[-1],
        STAGES=" ".join(stages),
    )
    parts = [passes.common_source(dtype), *map(butterflies.source, sorted(set(radices)))]
    parts += "INLINE void butterflies(scalar *held, uint radix) {", *calls, "}", body
    is_capped = dtype == complex64 and HELD < held <= 2 * HELD
    options = register_limit(rt, NVIDIA_REGISTERS if is_capped else 0)
    return rt.kernel("fft_fixed", "\n".join(parts), f"PPPPPB{real_of(dtype).char}", options)
