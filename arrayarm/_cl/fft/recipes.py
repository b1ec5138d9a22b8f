"""The launches of a transform: its passes, Bluestein's convolution, and real arrays."""

import math
import struct
from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

from ..._core.dtypes import DType, real_of
from ..._core.protocol import Shape
from ..._core.view import View
from .. import watchdog
from ..lines import by_value, recipe_of
from ..recipes import Launch, Offset, Recipe
from ..runtime import Arguments, Kernel, Runtime
from . import fixed, general, passes
from .passes import GROUP_SIZE, MIN_RUN_BYTES, Flag, Form, Line
from .tables import Tables, tables_of

# From this many points in all, a GPU gets kernels that are compiled for their lines.
FIXED_FROM = 1 << 18
# Many lengths have factors that only those kernels take. Below this they share the few kernels of
# Bluestein's padded lengths.
LARGE_PRIMES_FROM = 1 << 23
# A last pass untangles a real transform only if each half of its tile spans a run of memory.
PAIRED_BYTES = 2 * MIN_RUN_BYTES

# Costs: of an element in a pass, which may be alone in a line of the cache, and of a table's entry.
_ELEMENT_COST = watchdog.cost(300, 2 * watchdog.LINE_BYTES)
_ENTRY_COST = watchdog.cost(400, 32)
_SOURCE, _TARGET, _FIRST_TABLE = range(3)

Kind: TypeAlias = Literal["fft", "ifft", "rfft", "irfft"]
_Maker: TypeAlias = Callable[[], tuple[View, ...]]


class Problem(NamedTuple):
    kind: Kind
    dtype: DType
    """The complex one."""
    outer: int
    length: int
    inner: int
    strides: Shape
    is_odd: bool
    """Whether a real source starts at an odd offset."""
    scale: float

    @property
    def size(self) -> int:
        return self.outer * self.length * self.inner


class Plan(NamedTuple):
    recipe: Recipe
    tables: Tables
    makers: tuple[tuple[object, _Maker], ...]
    """A plan holds no table itself, so that their memory stays bounded."""

    def run(self, x: View, result: View) -> None:
        views = [x, result]
        for key, make in self.makers:
            views += self.tables.get(key, make)
        self.recipe.run(views)


class _End(NamedTuple):
    """What a pass reads or writes."""

    slot: int
    form: Form
    length: int
    weights: int | None = None
    conjugates: bool = False
    strides: Shape | None = None
    """In reals, unless it is row-major scratch."""


class _TooLargeError(Exception):
    """The device cannot run a pass that is compiled for its line."""


def plan(rt: Runtime, problem: Problem) -> Plan:
    if rt.info.is_gpu and problem.size >= FIXED_FROM:
        try:
            return _Planner(rt, problem, may_fix=True).plan()
        except _TooLargeError:
            pass
    return _Planner(rt, problem, may_fix=False).plan()


def _padded_length(least: int) -> int:
    """A quick length that is not much above `least`: a power of two times 1, 3 or 5."""
    return min(odd << (-(-least // odd) - 1).bit_length() for odd in (1, 3, 5))


class _Planner:
    def __init__(self, rt: Runtime, problem: Problem, may_fix: bool) -> None:
        self.rt, self.problem, self.dtype = rt, problem, problem.dtype
        is_halved = problem.kind in ("rfft", "irfft") and problem.length % 2 == 0
        self.is_halved, self.points = is_halved, problem.length // (1 + is_halved)
        primes = fixed.PRIMES if may_fix and problem.size >= LARGE_PRIMES_FROM else general.PRIMES
        is_smooth = passes.prime_factors(self.points, primes) is not None
        self.length = self.points if is_smooth else _padded_length(2 * self.points - 1)
        self.size = problem.outer * self.length * problem.inner
        self.is_fixed = may_fix and self.length > 1
        if not self.is_fixed:
            self.lines = general.plan_lines(rt, self.dtype, self.length, problem.inner, self.size)
        elif lines := fixed.plan_lines(rt, self.dtype, self.length, problem.inner):
            self.lines = lines
        else:
            raise _TooLargeError
        self.launches: list[Launch] = []
        # The slots after the source and the target: twiddles, a chirp and its spectrum, scratch.
        self.twiddles = list(dict.fromkeys(line.radices for line in self.lines))
        self.chirp = _FIRST_TABLE + len(self.twiddles)
        self.first_scratch = self.chirp + (0 if is_smooth else 2)
        self.scratch_uses = 0

    def plan(self) -> Plan:
        source, target = self._ends()
        scale, points = self.problem.scale, self.points
        is_inverse = self.problem.kind in ("ifft", "irfft")
        is_smooth, is_whole = self.length == points, len(self.lines) == 1
        last = self.lines[-1]
        can_pair = (
            self.is_fixed
            and last.tile_lines % 2 == 0
            and last.tile_lines * self.dtype.itemsize >= PAIRED_BYTES
        )
        can_untangle = is_smooth and last.parts == 1 and (is_whole or can_pair)
        untangles_apart = target.form == Form.TANGLED and not can_untangle
        if untangles_apart:
            target = _End(-1, Form.COMPLEXES, points)
        makers: list[tuple[object, _Maker]] = [
            (radices, partial(_twiddles, self.rt, self.dtype, self.is_fixed, radices))
            for radices in self.twiddles
        ]
        if is_smooth:
            source, target = (end._replace(conjugates=is_inverse) for end in (source, target))
        else:  # Bluestein's circular convolution with a chirp, at a length that has butterflies
            details = (self.is_fixed, points, self.length, is_inverse)
            makers.append((details, partial(_chirp, self.rt, self.dtype, *details)))
            source = source._replace(weights=self.chirp)
            target = target._replace(weights=self.chirp, conjugates=True)
            if not (self.is_fixed and is_whole):
                spectrum = _End(-1, Form.COMPLEXES, self.length, self.chirp + 1)
                source = self._add_passes(source, spectrum, 1.0)._replace(conjugates=True)
        made = self._add_passes(source, target, scale)
        if untangles_apart:
            self._add_untangling(made.slot)
        scratch = [self.size * self.dtype.itemsize] * min(self.scratch_uses, 2)
        recipe = recipe_of(self.rt, self.launches, scratch)
        return Plan(recipe, tables_of(self.rt, self.dtype), tuple(makers))

    def _ends(self) -> tuple[_End, _End]:
        problem, points = self.problem, self.points
        outer_stride, stride, inner_stride = problem.strides
        source = _End(_SOURCE, Form.COMPLEXES, points)
        source = source._replace(strides=(2 * outer_stride, 2 * stride, 2 * inner_stride))
        target = _End(_TARGET, Form.COMPLEXES, points)
        if problem.kind == "rfft" and self.is_halved:
            steps = ((problem.outer, outer_stride), (problem.inner, inner_stride))
            is_aligned = not problem.is_odd and all(n == 1 or step % 2 == 0 for n, step in steps)
            form = Form.COMPLEXES if stride == 1 and is_aligned else Form.PAIRS
            source = source._replace(form=form, strides=(outer_stride, 2 * stride, inner_stride))
            target = target._replace(form=Form.TANGLED, length=points + 1)
        elif problem.kind == "rfft":
            source = source._replace(form=Form.REALS, strides=problem.strides)
            target = target._replace(length=points // 2 + 1)
        elif problem.kind == "irfft" and self.is_halved:
            source = source._replace(form=Form.TANGLED)
            target = target._replace(form=Form.PAIRS if problem.inner > 1 else Form.COMPLEXES)
        elif problem.kind == "irfft":
            source, target = source._replace(form=Form.MIRRORED), target._replace(form=Form.REALS)
        return source, target

    def _add_passes(self, source: _End, last: _End, scale: float) -> _End:
        """Returns where the result lies. A negative slot asks for scratch."""
        span = 1
        for line in self.lines:
            is_last = span * line.length == self.length
            target = last if is_last else _End(-1, Form.COMPLEXES, self.length)
            if target.slot < 0:
                target = target._replace(slot=self.first_scratch + self.scratch_uses % 2)
                self.scratch_uses += 1
            self._add_pass(line, span, source, target, scale)
            source, span = _End(target.slot, target.form, target.length), span * line.length
        return source

    def _add_pass(self, line: Line, span: int, source: _End, target: _End, scale: float) -> None:
        outer, inner, length = self.problem.outer, self.problem.inner, self.length
        strides = source.strides or (2 * length * inner, 2 * inner, 2)
        gap = length // line.length
        is_paired = target.form == Form.TANGLED and gap > 1
        total = outer * (gap // 2 + 1 if is_paired else gap) * inner
        # Which stride takes the source from one line to the next.
        line_stride = strides[2 if inner > 1 else 1 if gap > 1 else 0]
        convolves = source.weights is not None and source.weights == target.weights
        chosen = {
            Flag.LOAD_ACROSS: total > 1 and abs(line_stride) < abs(strides[1] * gap),
            Flag.STORE_ACROSS: span * inner > 1,
            Flag.CONJUGATE_SOURCE: source.conjugates,
            Flag.CONJUGATE_TARGET: target.conjugates,
            Flag.WEIGH_SOURCE: source.weights is not None,
            Flag.WEIGH_TARGET: target.weights is not None,
            Flag.CONVOLVE: convolves,
            Flag.IS_CUT: target.length < length,
            Flag.IS_WHOLE: gap == 1,
            Flag.IS_INNERMOST: inner == 1,
            Flag.IS_ADJACENT: strides[1] == (1 if source.form == Form.REALS else 2),
        }
        if self.is_fixed and len(line.radices) == 1:  # no exchange, so a work-item keeps its line
            chosen[Flag.LOAD_ACROSS] = chosen[Flag.STORE_ACROSS]
        flags = Flag(sum(flag for flag, is_set in chosen.items() if is_set))
        forms = (source.form, target.form)
        start_unit = 1 if self.problem.kind == "rfft" else 2
        lengths = (source.length, target.length, inner, total, gap, span)
        twiddles = _FIRST_TABLE + self.twiddles.index(line.radices)
        arguments: Arguments = [
            *(source.slot, target.slot, twiddles, source.weights or twiddles),
            self.chirp + 1 if convolves else target.weights or twiddles,
            [
                Offset(source.slot),
                struct.pack("10q3i4x", start_unit, *strides, *lengths, flags, *forms),
            ],
            [struct.pack(real_of(self.dtype).char, scale)],
        ]
        if self.is_fixed:
            kernel = fixed.pass_kernel(self.rt, self.dtype, line, flags, forms, span == gap)
            if kernel.max_group < line.group:
                raise _TooLargeError
        else:
            kernel = general.pass_kernel(self.rt, self.dtype)
            arguments.append([general.tiling(line)])
        held = max(general.HELD, line.length * line.tile_lines / line.group)
        items, cost = (
            -(-total // (line.tile_lines >> is_paired)) * line.group,
            held * (1 + convolves) * _ELEMENT_COST,
        )
        detail = f"lines of {line.length} in {length}"
        self.launches.append(kernel.launch(items, line.group, cost, arguments, "fft", detail))

    def _add_untangling(self, slot: int) -> None:
        outer, inner = self.problem.outer, self.problem.inner
        kernel = _helper(self.rt, self.dtype, self.is_fixed, "fft_untangle", "PPqqq")
        group = kernel.fit_group(GROUP_SIZE)
        items = -(-outer * (self.points // 2 + 1) * inner // group) * group
        arguments: Arguments = [slot, _TARGET, *by_value("qqq", outer, self.points, inner)]
        self.launches.append(kernel.launch(items, group, _ELEMENT_COST, arguments, "fft", "real"))


def _helper(rt: Runtime, dtype: DType, is_fixed: bool, name: str, signature: str) -> Kernel:
    """A kernel of fft_tables.cl, without compiling the general pass where that is not needed."""
    if is_fixed:
        return rt.kernel(name, passes.common_source(dtype, "fft_tables"), signature)
    return general.kernel(rt, dtype, name, signature)


def _twiddles(rt: Runtime, dtype: DType, is_fixed: bool, radices: Shape) -> tuple[View]:
    table = rt.empty((math.prod(radices),), dtype)
    arguments = (table.buffer, table.size, passes.packed(radices))
    kernel = _helper(rt, dtype, is_fixed, "fft_twiddles", "PiQ")
    kernel.cover(table.size, GROUP_SIZE, *arguments, cost=_ENTRY_COST)
    return (table,)


def _chirp(
    rt: Runtime, dtype: DType, is_fixed: bool, length: int, padded: int, is_inverse: bool
) -> tuple[View, View]:
    chirp, wrapped, response = (rt.empty((n,), dtype) for n in (length, padded, padded))
    arguments = (chirp.buffer, wrapped.buffer, length, padded, is_inverse)
    kernel = _helper(rt, dtype, is_fixed, "fft_chirp", "PPqqi")
    kernel.cover(padded, GROUP_SIZE, *arguments, cost=_ENTRY_COST)
    problem = Problem("fft", dtype, 1, padded, 1, (padded, 1, 1), False, 1 / padded)
    _Planner(rt, problem, may_fix=False).plan().run(wrapped, response)
    return chirp, response
