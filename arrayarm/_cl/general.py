"""Elementwise work on small arrays, by a few kernels that take everything as arguments.

A compilation costs as much as thousands of these launches, so none is made for an operation, a
layout or a pair of dtypes.
"""

import struct
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from .._core import dtypes
from .._core.dtypes import CODES, DType, real_of
from .._core.operations import ALL_OPS, DRAWS, LEAVES, OPS, SCALE_BITS, Op
from .._core.protocol import Step
from . import codegen, loops, watchdog
from .codegen import SCALAR_BYTES
from .launcher import Constant, Offset, Recipe
from .loops import Layout
from .program_cost import element_cost
from .runtime import Arguments, Kernel, Piece, Runtime
from .sources import load

GROUP = 256
# Loops that a kernel runs; the host runs any more.
RANK = 6

_SCALAR = -1
_OPERATION_CODES = {name: code for code, name in enumerate(ALL_OPS)}


@lru_cache(loops.CACHED_PLANS)
def plan(rt: Runtime, steps: tuple[Step, ...], target: Layout, *inputs: Layout) -> Recipe | None:
    """None for a program that is more than a copy, a cast or one operation."""
    last = steps[-1]
    if last.op in DRAWS:
        kernel = rt.kernel("draw", _draw_source(rt.info.fp64), "PPPPB")
        leaves = [steps[arg] for arg in last.args]
        return _recipe(rt, kernel, steps, leaves, target, inputs, "elementwise", last.op, last.op)
    if last.op not in ALL_OPS:
        if len(steps) > 2 or (len(steps) == 2 and steps[0].op != "input"):
            return None
        kernel = rt.kernel("assign", _assign_source(rt.info.fp64), "PPB")
        return _recipe(
            rt, kernel, steps, [steps[0]], target, inputs, "assign" if inputs else "fill"
        )

    op, dtype = ALL_OPS[last.op], steps[last.args[-1]].dtype
    operands = [steps[arg] for arg in last.args]
    leaves = [steps[step.args[0]] if step.op == "cast" else step for step in operands]
    for operand, leaf in zip(operands, leaves, strict=True):
        # The kernel loads straight into 64 bits, where a narrowing cast would be lost.
        is_exact = operand.dtype.kind in "fc" or np.can_cast(leaf.dtype, operand.dtype)
        if leaf.op not in LEAVES or not (leaf is operand or (leaf.op == "input" and is_exact)):
            return None
    name = "logical_not" if op.name == "bitwise_invert" and dtype.kind == "b" else op.name
    dtype = codegen.widened(dtype)
    kernel = rt.kernel("apply", _apply_source(dtype, _family(op, dtype), rt.info.fp64), "PPPPB")
    padded = [*leaves, None, None][:3]
    return _recipe(rt, kernel, steps, padded, target, inputs, "elementwise", name, op.name)


def plan_iota(rt: Runtime, length: int) -> Recipe:
    kernel = rt.kernel("iota", _assign_source(rt.info.fp64), "PQ")
    group = kernel.fit_group(GROUP)
    arguments: Arguments = [0, [struct.pack("Q", length)]]
    cost = watchdog.cost(8, 8)
    launch = kernel.launch(-(-length // group) * group, group, cost, arguments, "iota", "")
    return Recipe(rt.commands, [launch])


def storage_dtype(dtype: DType) -> DType:
    """One dtype for each size, in which elements are moved without being looked at."""
    return dtype if dtype.itemsize > 8 else np.dtype(f"uint{8 * dtype.itemsize}")


def _recipe(
    rt: Runtime,
    kernel: Kernel,
    steps: Sequence[Step],
    leaves: Sequence[Step | None],
    target: Layout,
    inputs: Sequence[Layout],
    label: str,
    operation: str = "",
    detail: str = "",
) -> Recipe:
    """The kernel's operands are the target and then the leaves, of which None is unused."""
    shape, layouts = target[1], [target, *inputs]
    slots = [0, *(leaf.args[0] + 1 if leaf and leaf.op != "constant" else None for leaf in leaves)]
    strides = [
        (0,) * len(shape) if slot is None else loops.broadcast_strides(layouts[slot], len(shape))
        for slot in slots
    ]
    axes, host_axes = loops.limit_rank(loops.target_order(shape, strides), RANK)
    size, group = loops.count(axes), min(GROUP, kernel.max_group)
    codes = [_SCALAR if slot is None else CODES[layouts[slot][0]] for slot in slots]
    codes += [_OPERATION_CODES[operation]] if operation else []
    fixed = loops.encode([*loops.pad(axes, RANK, len(slots)), size, *codes], wide=True)
    arrays = zip(slots, axes[0].strides, strict=True)
    cost = element_cost(steps, [(layouts[k][0], step) for k, step in arrays if k is not None], RANK)

    launches = []
    for shifts in loops.shifted_offsets([0] * len(slots), host_axes):
        call: list[Piece] = [fixed]
        for slot, shift, leaf in zip(slots, shifts, [None, *leaves], strict=True):
            if slot is not None:
                call += Offset(slot, shift), bytes(SCALAR_BYTES - 8)
            else:
                call.append(Constant(leaf.args[0]) if leaf else bytes(SCALAR_BYTES))
        arguments: Arguments = [*(slot or 0 for slot in slots), call]
        items = loops.ceil_divide(size, group) * group
        launches.append(kernel.launch(items, group, cost, arguments, label, detail))
    return Recipe(rt.commands, launches)


def _family(op: Op, dtype: DType) -> str:
    """Operations share a program by family, so that arithmetic never waits for the others."""
    if op.special:
        return "special"
    return "arithmetic" if op.name in codegen.CHEAP_OPS or dtype.kind in "iu" else "transcendental"


def _loop_source(operands: int) -> str:
    return load("loops", WIDE=True, GENERAL=True, RANK=RANK, OPERANDS=operands)


@cache
def _assign_source(fp64: bool) -> str:
    widened = [dtypes.bool_, *map(codegen.widened, dtypes.ALL)]
    supported = [dtype for dtype in widened if fp64 or real_of(dtype) != dtypes.float64]
    return codegen.library(supported, fp64) + _loop_source(2) + load("general_assign")


@cache
def _draw_source(fp64: bool) -> str:
    codes = {name.upper(): _OPERATION_CODES[name] for name in DRAWS}
    return codegen.library([], fp64) + _loop_source(4) + load("random", "general_draw", **codes)


@cache
def _apply_source(dtype: DType, family: str, fp64: bool) -> str:
    kinds = set("biu" if dtype.kind in "iu" else dtype.kind)
    cases = []
    for op in [*OPS.values(), *([SCALE_BITS] if dtype == dtypes.uint64 else [])]:
        if kinds.intersection(op.kinds) and _family(op, dtype) == family:
            operands = (
                "FN(nonzero)(x), y, z" if op.name == "where" else ", ".join("xyz"[: op.arity])
            )
            result = op.result_of(dtype)
            value = codegen.cast(f"{op.name}_{dtype}({operands})", result, dtype)
            cases.append(f"    case {_OPERATION_CODES[op.name]}: return {value};")
    return "\n".join(
        [
            codegen.library([dtype], fp64, special=family == "special"),
            load(**codegen.type_macros(dtype)),
            _loop_source(4),
            "INLINE T operate(int operation, T x, T y, T z)\n{\n    switch (operation) {",
            *cases,
            "    }\n    return x;\n}",
            load("general_apply"),
        ]
    )
