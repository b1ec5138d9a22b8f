"""Complex Fourier transforms of any length. kernels/fft.cl describes passes, lines and stages."""

import math
import struct
import threading
from collections import OrderedDict
from collections.abc import Callable
from enum import IntFlag, auto
from functools import cache, lru_cache
from itertools import count
from typing import NamedTuple

from .._core.dtypes import DType, complex64, real_of
from .._core.view import View
from . import elementwise, watchdog
from .floating import RESERVED_LOCAL_BYTES, floating_source
from .nvidia import register_limit
from .runtime import Runtime
from .sources import load

GROUP_SIZE = 256
# Smaller groups wait less at barriers, so they are used where that adds no pass.
SMALL_GROUP_SIZE = 128
# Left free, NVIDIA's compiler takes so many registers for complex64 that few groups fit.
NVIDIA_REGISTERS = 96
# More local memory than this would leave room for too few groups on a compute unit.
MAX_TILE_BYTES = 48 * 1024
# Neighbouring work-items touch at least this many adjacent bytes. A larger value shortens the
# lines of a long transform, and so may add a pass.
MIN_RUN_BYTES = 32
# Bounds on the twiddle and chirp tables kept for each device and dtype.
CACHED_TABLES = 64
CACHED_TABLE_BYTES = 64 << 20

# The elements that a work-item holds in registers, which is also the largest radix.
_HELD = 16
# Eight radices to a 64-bit word; a line that needed more would not fit a work-group.
_RADIX_BITS = 8
_PRIMES = (7, 5, 3, 2)
# Costs: of a work-item of a pass, whose elements may each be alone in a line of the cache, and of
# an entry of a table.
_PASS_COST = _HELD * watchdog.cost(300, 2 * watchdog.LINE_BYTES)
_ENTRY_COST = watchdog.cost(400, 32)
_PASS = struct.Struct("9qQ4i")


class _Flag(IntFlag):
    LOAD_ACROSS = auto()
    STORE_ACROSS = auto()
    CONJUGATE_SOURCE = auto()
    CONJUGATE_TARGET = auto()
    WEIGH_SOURCE = auto()
    WEIGH_TARGET = auto()


class _Limits(NamedTuple):
    group: int
    tile_elements: int
    run: int
    """`MIN_RUN_BYTES`, in elements."""


class _Line(NamedTuple):
    """How a work-group transforms lines of one length."""

    length: int
    radices: int
    pitch: int
    tile_lines: int
    """0 if the line does not fit a work-group."""


class _Pass(NamedTuple):
    line: _Line
    groups: int
    group: int
    argument: bytes


def fft(rt: Runtime, x: View, axis: int, inverse: bool, scale: float) -> View:
    """The transform of complex `x` along `axis`, times `scale`."""
    if not x.size:
        return rt.empty(x.shape, x.dtype)
    length = x.shape[axis]
    shape = (math.prod(x.shape[:axis]), length, math.prod(x.shape[axis + 1 :]))
    source = x.reshape(shape) or _dense(elementwise.copy(rt, x), shape)
    transformer = _transformer(rt, x.dtype)
    if _prime_factors(length) is None:
        result = transformer.bluestein(source, inverse, scale)
    else:
        result = transformer.stockham(source, length, inverse, scale)
    return _dense(result, x.shape)


def _dense(x: View, shape: tuple[int, ...]) -> View:
    reshaped = x.reshape(shape)
    assert reshaped is not None
    return reshaped


# Planning


@lru_cache(maxsize=256)
def _prime_factors(length: int) -> tuple[int, ...] | None:
    """Largest first, or None if one of them has no butterfly."""
    factors = []
    for prime in _PRIMES:
        while length % prime == 0:
            factors.append(prime)
            length //= prime
    return tuple(factors) if length == 1 else None


def _padded_length(least: int) -> int:
    """A quick length that is not much above `least`: a power of two times 1, 3 or 5."""
    return min(odd << (-(-least // odd) - 1).bit_length() for odd in (1, 3, 5))


def _plan_line(factors: list[int], limits: _Limits) -> _Line:
    length = math.prod(factors)
    sixteens, twos = divmod(factors.count(2), 4)
    radices = [16] * sixteens + [1 << twos] * (twos > 0) + [f for f in factors if f != 2]
    lanes = max((-(-length // (radix * (_HELD // radix))) for radix in radices), default=1)
    lanes = max(lanes, min(length, limits.run))
    # An odd pitch puts the same element of neighbouring lines in different banks.
    pitch = (length + length // 16) | 1
    tile_lines = min(limits.group // lanes, limits.tile_elements // pitch)
    if tile_lines > limits.run:
        tile_lines -= tile_lines % limits.run
    packed = sum(radix << (_RADIX_BITS * stage) for stage, radix in enumerate(radices))
    return _Line(length, packed, pitch, tile_lines)


def _plan_lines(length: int, inner: int, limits: _Limits) -> list[_Line]:
    """The fewest passes that make up a length, as equal as its factors allow."""
    factors = _prime_factors(length)
    assert factors is not None
    for passes in count(1):
        shares: list[list[int]] = [[] for _ in range(passes)]
        for factor in factors:
            min(shares, key=math.prod).append(factor)
        lines = [_plan_line(share, limits) for share in shares]
        wanted = min(inner, limits.run) if passes == 1 else limits.run
        if passes >= len(factors) or all(line.tile_lines >= wanted for line in lines):
            break
    return lines


@lru_cache(maxsize=256)
def _plan_passes(
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    length: int,
    kept: int,
    inverse: bool,
    weighed: tuple[bool, bool],
    limits: _Limits,
) -> tuple[_Pass, ...]:
    outer, present, inner = shape
    passes, span = [], 1
    small = limits._replace(group=min(limits.group, SMALL_GROUP_SIZE))
    options = [(_plan_lines(length, inner, each), each.group) for each in (small, limits)]
    lines, group = min(options, key=lambda option: len(option[0]))
    for position, line in enumerate(lines):
        first, last = position == 0, position == len(lines) - 1
        gap = length // line.length
        # Which stride takes the source from one line to the next.
        line_stride = strides[2 if inner > 1 else 1 if gap > 1 else 0]
        chosen = {
            _Flag.LOAD_ACROSS: outer * gap * inner > 1 and abs(line_stride) < abs(strides[1] * gap),
            _Flag.STORE_ACROSS: span * inner > 1,
            _Flag.CONJUGATE_SOURCE: first and inverse,
            _Flag.CONJUGATE_TARGET: last and inverse,
            _Flag.WEIGH_SOURCE: first and weighed[0],
            _Flag.WEIGH_TARGET: last and weighed[1],
        }
        flags = sum(flag for flag, is_set in chosen.items() if is_set)
        total = outer * gap * inner
        lengths = (present, kept if last else length, inner, total, gap, span)
        tile = (line.radices, line.length, line.pitch, line.tile_lines)
        argument = _PASS.pack(*strides, *lengths, *tile, flags)
        passes.append(_Pass(line, -(-total // line.tile_lines), group, argument))
        strides, present, span = (length * inner, inner, 1), length, span * line.length
    return tuple(passes)


# Running


def _source(dtype: DType) -> str:
    common = floating_source(dtype, "fft_common", HELD=_HELD, RADIX_BITS=_RADIX_BITS)
    stages = [
        load(
            "fft_stage",
            RADIX=radix,
            READ_BUTTERFLIES=f"read_radix_{radix}",
            WRITE_BUTTERFLIES=f"write_radix_{radix}",
        )
        for radix in (*_PRIMES, 4, 8, 16)
    ]
    passes = load("fft", **{str(flag.name): flag.value for flag in _Flag})
    return "\n".join([common, *stages, passes])


class _Transformer:
    """The kernels and tables of one device and dtype. Arrays are (outer, length, inner)."""

    def __init__(self, rt: Runtime, dtype: DType) -> None:
        source = _source(dtype)
        self._rt = rt
        self._dtype = dtype
        options = register_limit(rt, NVIDIA_REGISTERS if dtype == complex64 else 0)
        self._pass = rt.kernel("fft_pass", source, f"PqPPPPB{real_of(dtype).char}L", options)
        self._twiddles = rt.kernel("fft_twiddles", source, "PiQ", options)
        self._chirp = rt.kernel("fft_chirp", source, "PPqqi", options)
        tile_bytes = min(MAX_TILE_BYTES, rt.info.local_bytes) - RESERVED_LOCAL_BYTES
        self._limits = _Limits(
            self._pass.fit_group(GROUP_SIZE),
            tile_bytes // dtype.itemsize,
            max(1, MIN_RUN_BYTES // dtype.itemsize),
        )
        self._tables: OrderedDict[object, tuple[View, ...]] = OrderedDict()
        self._tables_lock = threading.Lock()

    def stockham(
        self,
        x: View,
        length: int,
        inverse: bool,
        scale: float,
        *,
        before: View | None = None,
        after: View | None = None,
    ) -> View:
        """Transform `x`, padded with zeros to `length`.

        `before` weighs the input. `after` weighs the output, and cuts it to its own length.
        """
        rt, limits = self._rt, self._limits
        outer, _, inner = x.shape
        kept = length if after is None else after.size
        weighed = (before is not None, after is not None)
        passes = _plan_passes(x.shape, x.strides, length, kept, inverse, weighed, limits)
        for step in passes:
            line = step.line
            target = rt.empty((outer, kept if step is passes[-1] else length, inner), x.dtype)
            twiddles = self._twiddle_table(line)
            self._pass(
                (step.groups * step.group,),
                (step.group,),
                x.buffer,
                x.offset,
                target.buffer,
                twiddles.buffer,
                (before or twiddles).buffer,
                (after or twiddles).buffer,
                step.argument,
                scale,
                rt.cl.LocalMemory(line.tile_lines * line.pitch * x.dtype.itemsize),
                cost=_PASS_COST,
                label="fft",
                detail=f"lines of {line.length} in {length}",
            )
            x = target
        return x

    def bluestein(self, x: View, inverse: bool, scale: float) -> View:
        """Any length, as a circular convolution with a chirp at a length that has butterflies."""
        length = x.shape[1]
        padded = _padded_length(2 * length - 1)

        def make_tables() -> tuple[View, ...]:
            chirp = self._rt.empty((length,), self._dtype)
            wrapped = self._rt.empty((1, padded, 1), self._dtype)
            arguments = (chirp.buffer, wrapped.buffer, length, padded, inverse)
            self._chirp.cover(padded, GROUP_SIZE, *arguments, cost=_ENTRY_COST)
            return chirp, self.stockham(wrapped, padded, False, 1 / padded)

        chirp, response = self._cached((length, inverse), make_tables)
        spectrum = self.stockham(x, padded, False, 1.0, before=chirp, after=response)
        return self.stockham(spectrum, padded, True, scale, after=chirp)

    def _twiddle_table(self, line: _Line) -> View:
        def make_table() -> tuple[View, ...]:
            table = self._rt.empty((line.length,), self._dtype)
            arguments = (table.buffer, line.length, line.radices)
            self._twiddles.cover(line.length, GROUP_SIZE, *arguments, cost=_ENTRY_COST)
            return (table,)

        return self._cached(line.radices, make_table)[0]

    def _cached(self, key: object, make: Callable[[], tuple[View, ...]]) -> tuple[View, ...]:
        kept = self._tables
        with self._tables_lock:
            if key in kept:
                kept.move_to_end(key)
                return kept[key]
        tables = make()
        if sum(table.nbytes for table in tables) <= CACHED_TABLE_BYTES:
            with self._tables_lock:
                kept[key] = tables
                while len(kept) > CACHED_TABLES or self.cached_bytes() > CACHED_TABLE_BYTES:
                    kept.popitem(last=False)
        return tables

    def cached_bytes(self) -> int:
        return sum(table.nbytes for tables in self._tables.values() for table in tables)


_transformer = cache(_Transformer)
