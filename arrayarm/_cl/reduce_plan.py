"""The kernels and arguments of a reduction, from all that stays the same between calls."""

import math
import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._core import dtypes
from .._core.dtypes import DType, code_of, real_of
from .._core.protocol import Axes, Shape, Step
from . import codegen, general, loops, reduce_geometry, watchdog
from .loops import Axis, Layout, row_major_strides
from .program_cost import element_cost
from .reduce_geometry import Geometry, Problem
from .runtime import Kernel, Runtime
from .sources import c_type, load

GPU_GROUP = 256
CPU_GROUP = 64
# From this many elements on, `normalize` gives up its one kernel if that would idle the device.
SPLIT_NORMALIZE_FROM = 1 << 21
# What every device allows a kernel's arguments, less those of fixed size.
ARGUMENT_BYTES = 1024 - 160
# Instructions in single precision: to take in a term, to raise it to a power, to merge two states.
ABSORB_INSTRUCTIONS = 20
POWER_INSTRUCTIONS = 200
MERGE_INSTRUCTIONS = 60

# Each kind, and the file kernels/reducer_FAMILY.cl that has it.
FAMILIES = {
    **dict.fromkeys(("sum", "mean", "prod", "min", "max"), "fold"),
    **dict.fromkeys(("argmin", "argmax"), "search"),
    **dict.fromkeys(("var", "std"), "moments"),
    **dict.fromkeys(("norm_0", "norm_1", "norm_2", "norm_max", "norm_min", "norm_p"), "norm"),
}
_COSTLY_MERGES = ("var", "std", "norm_p")
_KIND_CODES = {kind: code for code, kind in enumerate(FAMILIES)}


class Request(NamedTuple):
    kind: str
    """A key of `FAMILIES`."""
    parameter: float
    eps: float | None
    """None but for `normalize`."""
    dtype: DType
    steps: tuple[Step, ...]
    """Their last dtype is the one to compute in."""
    constants: int
    inputs: tuple[Layout, ...]
    phases: Shape | None
    """Each input's offset modulo the longest pack; None asks for a general kernel."""
    shape: Shape
    axes: Axes


class Pass(NamedTuple):
    kernel: Kernel
    items: int
    group: int
    cost: float
    job: bytes


class Plan(NamedTuple):
    first: Pass
    combine: Pass | None
    scratch_bytes: int
    rule: bytes
    dtype_words: bytes
    """The end of a general kernel's `Call`."""


def plan(rt: Runtime, request: Request) -> Plan | None:
    """None where the loops are too many for a kernel's arguments, or `normalize` must be split."""
    kept, reduced, across, itemsize = _arrange(request)
    operands = len(request.inputs) + 1
    if request.phases is None:
        if max(len(kept), len(reduced)) > general.RANK:
            return None
        kept, reduced = (loops.pad(axes, general.RANK, operands) for axes in (kept, reduced))
    wide = request.phases is None or loops.is_wide([*kept, *reduced])
    axis_bytes = (3 + operands) * (8 if wide else 4)
    call_bytes = 24 * operands + codegen.SCALAR_BYTES * request.constants
    if len([*kept, *reduced]) * axis_bytes + call_bytes > ARGUMENT_BYTES:
        return None

    problem = Problem(kept, reduced, across, 1, 1, itemsize, request.kind in _COSTLY_MERGES)
    may_batch = False
    if request.phases is not None and not codegen.is_costly(request.steps):
        problem = problem._replace(pack=_pack(request, problem, request.phases))
        if rt.info.is_gpu:
            problem, may_batch = reduce_geometry.unrolled(problem), request.eps is None
    problem = _timed(rt, request, problem)

    group = min(GPU_GROUP if rt.info.is_gpu else CPU_GROUP, rt.info.max_group)
    group = loops.floor_power_of_two(min(group, _most_in_group(rt, request, problem)))
    if request.eps is not None and math.prod(request.shape) >= SPLIT_NORMALIZE_FROM:
        unsplit = reduce_geometry.spread(problem, group, rt.info.is_gpu, may_split=False)
        if not reduce_geometry.fills_device(unsplit, rt.info.is_gpu):
            return None
    while True:
        if request.eps is not None:
            unsplit = reduce_geometry.spread(problem, group, rt.info.is_gpu, may_split=False)
            if unsplit.run > problem.longest_run:
                return None
        chosen = _try_batches(rt, request, problem, group) if may_batch else problem
        built = _build(rt, request, chosen, group, wide)
        allowed = min(step.kernel.max_group for step in (built.first, built.combine) if step)
        if allowed >= group:
            return built
        group = loops.floor_power_of_two(allowed)


def _timed(rt: Runtime, request: Request, problem: Problem) -> Problem:
    longest = watchdog.longest_loop(rt.job_seconds, _item_cost(request, problem))
    return problem._replace(longest_run=max(longest - longest % problem.unroll, problem.unroll))


def _most_in_group(rt: Runtime, request: Request, problem: Problem) -> int:
    """The work-items whose states fit local memory, with some left for the driver."""
    return rt.info.local_bytes * 7 // 8 // (problem.states * _state_bytes(request))


def _try_batches(rt: Runtime, request: Request, problem: Problem, group: int) -> Problem:
    batched = reduce_geometry.batched(problem, has_many_registers=rt.info.family == "nvidia")
    if batched is None or _most_in_group(rt, request, batched) < group:
        return problem
    batched = _timed(rt, request, batched)
    is_split = reduce_geometry.spread(batched, group, is_gpu=True, may_split=True).splits > 1
    return problem if is_split else batched


def _arrange(request: Request) -> tuple[list[Axis], list[Axis], bool, int]:
    """The kept and reduced loops, in the order in which the largest input lies in memory.

    Also whether the innermost of all is a kept one, and that input's item size.
    """
    shape = request.shape
    inputs = [loops.broadcast_strides(layout, len(shape)) for layout in request.inputs]
    axes = loops.make_axes(shape, [_own_strides(request), *inputs])
    footprints = [
        dtype.itemsize * math.prod(n for n, stride in zip(shape, strides, strict=True) if stride)
        for (dtype, _, _), strides in zip(request.inputs, inputs, strict=True)
    ]
    largest = footprints.index(max(footprints)) + 1 if inputs else 0

    def spacing(axis: Axis) -> int:
        return abs(axis.strides[largest]) or max(map(abs, axis.strides))

    order = sorted(range(len(shape)), key=lambda a: (spacing(axes[a]), -a))
    kept = loops.collapse((axes[a] for a in order if a not in request.axes), len(inputs) + 1)
    reduced = loops.collapse((axes[a] for a in order if a in request.axes), len(inputs) + 1)
    along_kept, along_reduced = (abs(a[0].strides[largest]) or math.inf for a in (kept, reduced))
    itemsize = request.inputs[largest - 1][0].itemsize if inputs else 1
    return kept, reduced, along_kept < along_reduced, itemsize


def _own_strides(request: Request) -> Shape:
    """Those of operand 0, which is the target, and along reduced axes an element's position."""
    shape, axes = request.shape, request.axes
    if request.eps is not None:
        return row_major_strides(shape)
    strides = [0] * len(shape)
    kept = [a for a in range(len(shape)) if a not in axes]
    for part in (kept, axes) if FAMILIES[request.kind] == "search" else (kept,):
        for a, stride in zip(part, row_major_strides(tuple(shape[a] for a in part)), strict=True):
            strides[a] = stride
    return tuple(strides)


def _may_have_tail(request: Request, problem: Problem) -> bool:
    return request.eps is None and not problem.across and len(problem.reduced) == 1


def _has_one_sign(steps: Sequence[Step]) -> bool:
    op, dtype, args = steps[-1]
    is_square = op == "square" or (op == "multiply" and args[0] == args[1])
    return dtype.kind == "f" and (is_square or op in ("abs", "exp"))


def _pack(request: Request, problem: Problem, phases: Shape) -> int:
    """The longest pack that the layout allows."""
    normalizing = request.eps is not None
    inner, others = problem.inner, [*problem.kept, *problem.reduced]
    others.remove(inner)
    moving = [i for i, stride in enumerate(inner.strides[1:]) if stride]
    if not moving:
        return 1
    if not normalizing:  # operand 0 is not written in packs
        inner = Axis(inner.length, (0, *inner.strides[1:]))
    tail_allowed = _may_have_tail(request, problem)

    pack = codegen.PACK_BYTES // max(request.inputs[i][0].itemsize for i in moving)
    if problem.across:
        pack = min(pack, reduce_geometry.MAX_OUTPUTS)
    while pack > 1 and not (
        (inner.length % pack == 0 or (tail_allowed and inner.length > pack))
        and all(phases[i] % pack == 0 for i in moving)
        and loops.is_packable(inner, others, pack)
    ):
        pack //= 2
    return pack


def _compute_dtype(request: Request) -> DType:
    dtype = request.steps[-1].dtype
    return codegen.widened(dtype) if request.phases is None else dtype


def _state_bytes(request: Request) -> int:
    """No less than the size of the reducer's `State`."""
    dtype = _compute_dtype(request)
    part = real_of(dtype).itemsize
    return {
        "fold": 2 * dtype.itemsize,
        "search": 16,
        "moments": 2 * dtype.itemsize + 4 * part,
        "norm": 3 * part,
    }[FAMILIES[request.kind]]


def _item_cost(request: Request, problem: Problem) -> float:
    """Of loading, computing and absorbing one pack."""
    held = [dtype for dtype, _, _ in request.inputs]
    operands = zip(held, problem.inner.strides[1:], strict=True)
    instructions = POWER_INSTRUCTIONS if request.kind == "norm_p" else ABSORB_INSTRUCTIONS
    cost = element_cost(request.steps, operands, len(problem.reduced))
    cost += watchdog.cost(instructions * watchdog.effort(request.steps[-1].dtype))
    passes = 1 if request.eps is None else 3  # it reads again, and writes
    return problem.batch.length * problem.pack * cost * passes


def _merge_cost(request: Request) -> float:
    instructions = POWER_INSTRUCTIONS if request.kind == "norm_p" else MERGE_INSTRUCTIONS
    effort = watchdog.effort(request.steps[-1].dtype)
    return watchdog.cost(instructions * effort, _state_bytes(request))


def _build(rt: Runtime, request: Request, problem: Problem, group: int, wide: bool) -> Plan:
    is_gpu, is_general = rt.info.is_gpu, request.phases is None
    may_split = request.eps is None and (is_gpu or not is_general)
    geometry = reduce_geometry.spread(problem, group, is_gpu, may_split)
    shared = is_gpu if is_general else geometry.lanes > 1
    source = _source(rt, request, problem, group=group, wide=wide, shared=shared)

    def make_pass(name: str, signature: str, spread: Geometry, item_cost: float) -> Pass:
        job = spread.encode(problem, wide)
        merges = spread.lanes.bit_length() * problem.states
        cost = spread.run * item_cost + merges * _merge_cost(request)
        kernel = rt.kernel(name, source, signature)
        return Pass(kernel, spread.groups * spread.group, spread.group, cost, job)

    name = "reduce" if request.eps is None else "normalize_vectors"
    first = make_pass(
        name, "PBBB" + "P" * len(request.inputs), geometry, _item_cost(request, problem)
    )
    combine, outputs = None, loops.count(problem.kept)
    if geometry.splits > 1:
        second = reduce_geometry.combining(outputs, geometry.splits, group, shared)
        combine = make_pass("combine", "PBBP", second, _merge_cost(request))

    dtype_words = b""
    if is_general:
        as_bool = request.steps[-1].dtype == dtypes.bool_
        dtype_words = struct.pack("qq", code_of(request.inputs[0][0]), as_bool)
    return Plan(
        first,
        combine,
        outputs * geometry.splits * _state_bytes(request),
        _rule(request),
        dtype_words,
    )


def _parameter_dtype(dtype: DType) -> DType:
    return real_of(dtype) if dtype.kind in "fc" else dtypes.float32


def _rule(request: Request) -> bytes:
    with np.errstate(over="ignore"):
        reals = np.array(
            [request.parameter, request.eps or 0], _parameter_dtype(_compute_dtype(request))
        )
    return reals.tobytes() + struct.pack("ii", _KIND_CODES[request.kind], code_of(request.dtype))


def _source(
    rt: Runtime, request: Request, problem: Problem, *, group: int, wide: bool, shared: bool
) -> str:
    dtype, family = _compute_dtype(request), FAMILIES[request.kind]
    macros: dict[str, object] = {
        "GENERAL": request.phases is None,
        "WIDE": wide,
        "OPERANDS": len(request.inputs) + 1,
        "KEPT_RANK": len(problem.kept),
        "REDUCED_RANK": len(problem.reduced),
        "PACK_KEPT": problem.across and problem.pack > 1,
        "UNROLL": problem.unroll,
        "TAIL": _may_have_tail(request, problem) and problem.pack > 1 and problem.batch.length == 1,
        "BATCH": problem.batch.length,
        "BATCH_MOVES": sum(1 << k for k, stride in enumerate(problem.batch.strides) if stride),
        "KEEPS_ZERO": all(step.op in ("input", "cast") for step in request.steps),
        "ONE_SIGN": family == "fold" and _has_one_sign(request.steps),
        "SHARED": shared,
        "GROUP": group,
        "NATIVE_RECIPROCAL": rt.info.family == "nvidia" and real_of(dtype) == dtypes.float32,
        "PARAMETER": c_type(_parameter_dtype(dtype)),
        "TERM": c_type(dtype if family == "fold" else real_of(dtype)),
    }
    files: Sequence[str] = ["reducer_rule", "reducer_total", f"reducer_{family}", "reduce"]
    if family == "norm":
        files = [*files, "normalize"]
    if request.phases is None:
        halves = [held for held, _, _ in request.inputs if dtypes.is_half(held)]
        values = codegen.library([dtype, dtypes.bool_, *halves], rt.info.fp64)
        files = ["loops", "general_input", *files]
    else:
        macros |= {"KIND": _KIND_CODES[request.kind], "RESULT_DTYPE": code_of(request.dtype)}
        values = codegen.expression(
            request.steps,
            [layout[0] for layout in request.inputs],
            request.constants,
            [problem.pack > 1 and stride == 0 for stride in problem.inner.strides[1:]],
            problem.pack,
            rt.info.fp64,
        )
    kinds = ", ".join(f"KIND_{kind.upper()}" for kind in FAMILIES)
    reducer = load(*files, **codegen.type_macros(dtype))
    return "\n".join([load(**macros), f"enum {{ {kinds} }};", values, reducer])
