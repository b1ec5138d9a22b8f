"""Elementwise programs and fills on the cpu."""

import time
from collections.abc import Sequence

import numpy as np

from .._core import events
from .._core.dtypes import DType
from .._core.protocol import HostArray, Program, Step
from . import memory
from .library import address, ffi, load
from .plan import plan_evaluation
from .steps import FORMS, pack_constants
from .tiling import broadcast_strides

# Without a fused multiply-add or a rounding instruction, these would lose to NumPy's loops.
_SLOW_WHEN_PORTABLE = frozenset(
    ("round", "floor", "ceil", "trunc", "exp", "expm1", "log", "log1p", "tanh", "sin", "cos")
)
_SHIFTS = ("bitwise_left_shift", "bitwise_right_shift")


def can_fuse(op: str, dtype: DType) -> bool:
    if op not in FORMS[dtype.kind]:
        return False
    if op in _SHIFTS:  # few vector units shift narrower lanes by varying counts
        return dtype.itemsize >= 4
    return not (op in _SLOW_WHEN_PORTABLE and load().isa == "portable")


def record_kernel(name: str, start: float, steps: Sequence[Step] = ()) -> None:
    """Report a kernel that began at `start`, with the operations that it fused."""
    fused = [step.op for step in steps if step.op not in ("input", "constant")]
    detail = " ".join([load().isa, *fused])
    events.record("kernel", name, "cpu", time.perf_counter() - start, detail=detail)


def check(status: int) -> None:
    if status:
        raise MemoryError("cannot allocate a kernel's working memory; free some arrays and retry")


def fill(target: HostArray, value: np.generic) -> None:
    if not target.ndim:  # one store is no work for a kernel
        target[()] = value
        return
    start = time.perf_counter() if events.logs else 0.0
    if target.flags.forc:
        load().lib.aa_fill(address(target), target.nbytes, ffi.from_buffer(value), value.itemsize)
    else:
        _run(_copy_of(np.asarray(value), target), target)
    if start:
        record_kernel("fill", start)


def _copy_of(source: HostArray, like: HostArray) -> Program[HostArray]:
    return Program((Step("input", source.dtype, (0,)),), (source,), (), like.shape)


def _run(
    program: Program[HostArray], target: HostArray | None, in_place: bool = False
) -> HostArray:
    steps, inputs, constants, shape = program
    layouts = tuple([(x.shape, x.strides) for x in inputs])
    strides = None if target is None else target.strides
    plan, result = plan_evaluation(steps, shape, layouts, strides, in_place)
    if target is None:
        assert result is not None
        target = result.allocate(steps[-1].dtype)
    addresses = [address(x) for x in inputs]
    check(load().lib.aa_evaluate(plan, addresses, pack_constants(constants), address(target)))
    return target


def _coincide(x: HostArray, target: HostArray) -> bool:
    """Whether each element of `target` is in the same place as the one of `x` that it reads."""
    return (
        address(x) == address(target)
        and x.itemsize == target.itemsize
        and broadcast_strides((x.shape, x.strides), target.ndim)
        == broadcast_strides((target.shape, target.strides), target.ndim)
    )


def _run_into(program: Program[HostArray], target: HostArray) -> None:
    """Run a program whose inputs may overlap its target."""
    sharing = [x for x in program.inputs if np.may_share_memory(x, target)]
    clashing = {id(x): x for x in sharing if not _coincide(x, target)}
    last = program.steps[-1]
    if sum(x.size for x in clashing.values()) >= target.size:
        _run(_copy_of(_run(program, None), target), target)
    elif clashing:
        inputs = [_run(_copy_of(x, x), None) if id(x) in clashing else x for x in program.inputs]
        _run_into(program._replace(inputs=inputs), target)
    elif not (last.op == "input" and _coincide(program.inputs[last.args[0]], target)):
        _run(program, target, bool(sharing))


def evaluate(program: Program[HostArray], target: HostArray | None = None) -> HostArray:
    last = program.steps[-1]
    if last.op == "constant" or 0 in program.shape:
        target = memory.empty(program.shape, last.dtype) if target is None else target
        if target.size:
            fill(target, program.constants[last.args[0]])
        return target
    start = time.perf_counter() if events.logs else 0.0
    if target is None:
        target = _run(program, None)
    else:
        _run_into(program, target)
    if start:
        record_kernel("elementwise", start, program.steps)
    return target
