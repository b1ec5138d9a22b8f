"""Expressions that hold reductions along their own rows: one kernel, which reads memory once."""

from collections.abc import Sequence
from typing import NamedTuple

from .._core import dtypes
from .._core.dtypes import DType
from .._core.operations import ROW_REDUCTIONS
from .._core.protocol import Program, Step
from .._core.view import View
from . import codegen, loops, watchdog
from .loops import Axis, ceil_divide
from .program_cost import element_cost
from .recipes import Recipe
from .runtime import Arguments, DeviceInfo, Runtime
from .sources import c_type, load

GROUP = 256
# The bytes of a row that a work-item keeps by choice, and at most. Mobile GPUs have few registers.
SHARE_BYTES = 64
MOST_SHARE_BYTES = {"nvidia": 256}
# Adjacent work-items read at least this much together, if each then has two items.
SEGMENT_BYTES = 64
# As in kernels/rows.cl.
MERGE_RUN = 16
# In single precision, for each element of each reduction: a variance takes four sums.
STAGE_INSTRUCTIONS = 60


class _Team(NamedTuple):
    group: int
    lanes: int
    unroll: int


def longest_row(info: DeviceInfo) -> int:
    """In bytes. A processor has no use for this kernel, since its caches hold a row."""
    share = MOST_SHARE_BYTES.get(info.family, SHARE_BYTES)
    return share * loops.floor_power_of_two(min(GROUP, info.max_group)) if info.is_gpu else 0


def plan(rt: Runtime, program: Program, target: View) -> Recipe:
    """The rows are along the last axis."""
    steps, views = program.steps, [target, *program.inputs]
    strides = [loops.broadcast_strides(loops.layout_of(x), target.ndim) for x in views]
    row = Axis(target.shape[-1], tuple(each[-1] for each in strides))
    kept = loops.target_order(target.shape[:-1], strides)
    wide = loops.is_wide([row, *kept])
    itemsize = max(x.dtype.itemsize for x, stride in zip(views, row.strides, strict=True) if stride)
    pack = _pack(views, row, kept, itemsize)
    rows, items = loops.count(kept), row.length // pack

    group = loops.floor_power_of_two(min(GROUP, rt.info.max_group))
    while True:
        team = _team(items, pack * itemsize, group)
        source = _source(rt, program, row, pack, team, len(kept), wide)
        kernel = rt.kernel("evaluate_rows", source, "PBB" + "P" * len(program.inputs))
        if kernel.max_group >= group:
            break
        group = loops.floor_power_of_two(kernel.max_group)

    job = loops.encode([*kept, row, rows, items, team.lanes.bit_length() - 1], wide)
    call = codegen.call_pieces([0] * len(views), len(program.constants))
    arguments: Arguments = [0, [job], call, *range(1, len(views))]
    cost = team.unroll * pack * _element_cost(steps, views, row)
    groups = ceil_divide(rows, group // team.lanes)
    labels = codegen.label(steps), codegen.describe(steps)
    return Recipe(rt.commands, [kernel.launch(groups * group, group, cost, arguments, *labels)])


def _pack(views: Sequence[View], row: Axis, kept: Sequence[Axis], itemsize: int) -> int:
    pack = codegen.PACK_BYTES // itemsize
    offsets = [x.offset for x, stride in zip(views, row.strides, strict=True) if stride]
    while pack > 1 and (
        any(n % pack for n in (row.length, *offsets)) or not loops.is_packable(row, kept, pack)
    ):
        pack //= 2
    return pack


def _team(items: int, item_bytes: int, group: int) -> _Team:
    coalescing = min(SEGMENT_BYTES // item_bytes, items // 2)
    wanted = max(ceil_divide(items * item_bytes, SHARE_BYTES), coalescing)
    lanes = min(loops.ceil_power_of_two(wanted), group)
    # Rounded up to a power of two or to three times one, so that lengths share their kernels.
    needed = ceil_divide(items, lanes)
    grain = max(loops.floor_power_of_two(needed) // 2, 1)
    return _Team(group, lanes, ceil_divide(needed, grain) * grain)


def _element_cost(steps: Sequence[Step], views: Sequence[View], row: Axis) -> float:
    operands = zip((x.dtype for x in views), row.strides, strict=True)
    effort = sum(watchdog.effort(step.dtype) for step in steps if step.op in ROW_REDUCTIONS)
    return element_cost(steps, operands, 1) + watchdog.cost(STAGE_INSTRUCTIONS * effort)


def _source(
    rt: Runtime, program: Program, row: Axis, pack: int, team: _Team, rank: int, wide: bool
) -> str:
    steps = program.steps
    reductions = {s: step for s, step in enumerate(steps) if step.op in ROW_REDUCTIONS}
    used: list[DType] = [
        d for d in dtypes.STANDARD if any(r.dtype == d for r in reductions.values())
    ]
    stages = (
        f"STAGE({step.dtype}, {c_type(step.dtype)}, {step.op.upper()}, row{s}, term{s}, "
        f"constant{step.args[1]})"
        for s, step in reductions.items()
    )
    # NVIDIA's compiler then keeps within the registers that a group of this size can have.
    required = f"__attribute__((reqd_work_group_size({team.group}, 1, 1)))"
    macros = {
        "WIDE": wide,
        "GENERAL": False,
        "OPERANDS": len(row.strides),
        "KEPT_RANK": rank,
        "UNROLL": team.unroll,
        "GROUP": team.group,
        "SHARED": (team.lanes > 1) + (team.lanes > MERGE_RUN),
        "REQUIRED_GROUP": required if rt.info.family == "nvidia" else "",
        "STAGES": " ".join(stages),
    }
    held, repeated = [x.dtype for x in program.inputs], [not stride for stride in row.strides[1:]]
    return "\n".join(
        [
            load(**macros),
            f"enum {{ {', '.join(map(str.upper, ROW_REDUCTIONS))} }};",
            codegen.expression(steps, held, len(program.constants), repeated, pack, rt.info.fp64),
            load("rows"),
            *(codegen.for_dtype(dtype, "rows_team") for dtype in used),
            load("rows_kernel"),
        ]
    )
