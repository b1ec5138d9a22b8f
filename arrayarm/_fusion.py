"""When elementwise work waits to be fused, and when it has to run.

docs/architecture.md gives the rules. Arguments have been checked by the time they get here.
"""

import functools
import math
import os
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ._array import Array, new_array
from ._core.dtypes import DType
from ._core.operations import Op
from ._core.protocol import Axes, Backend, Reduction, Shape
from ._device import Device, opened_devices
from ._expression import Node, Pending, evaluate_all
from ._storage import Storage

Operand: TypeAlias = Array | np.generic

# An expression that has run this often inside others is being reused: keep its values.
MAX_RUNS = 2


@functools.cache
def is_enabled() -> bool:
    setting = os.environ.get("ARRAYARM_FUSE", "").strip() or "1"
    if setting not in ("0", "1"):
        raise ValueError(f"ARRAYARM_FUSE must be 0 or 1, not {setting!r}")
    return setting == "1"


def _can_cast(backend: Backend[Any], source: DType, target: DType) -> bool:
    return source == target or (
        backend.can_fuse("cast", source) and backend.can_fuse("cast", target)
    )


def _can_fuse(backend: Backend[Any], op: str, operands: Sequence[Operand], dtype: DType) -> bool:
    return backend.can_fuse(op, dtype) and all(
        _can_cast(backend, operand.dtype, dtype) for operand in operands
    )


def _node_of(operand: Operand, size: int, inlined: list[Pending]) -> Node:
    """The operand as part of an expression of `size` elements."""
    if not isinstance(operand, Array):
        return Node.constant(operand)
    data = operand._data
    if type(data) is Pending:
        node = data.node
        # Inlining an expression that is broadcast would compute each element many times.
        if node is not None and data.size == size and node.runs < MAX_RUNS:
            inlined.append(data)
            return node
        data = operand._computed()
    backend = operand._device._backend
    if data.size < backend.fusion_threshold and operand._storage.is_shared():
        snapshot = backend.empty(data.shape, data.dtype)
        backend.assign(snapshot, data)
        return Node.reading(snapshot, Storage())
    return Node.reading(data, operand._storage)


def _combine(
    op: str, operands: Sequence[Operand], dtype: DType, result: DType, size: int
) -> tuple[Node, list[Pending]]:
    """An operation's expression, and the pending results whose expressions it took in."""
    while True:
        inlined: list[Pending] = []
        args = [_node_of(operand, size, inlined) for operand in operands]
        first = 1 if op == "where" else 0
        args[first:] = [arg.cast(dtype) for arg in args[first:]]
        node = Node(op, result, tuple(args))
        if node.fits():
            return node, inlined
        max(inlined, key=lambda pending: len(pending.node.below) if pending.node else 0).evaluate()


def _defer(
    device: Device, op: str, operands: Sequence[Operand], dtype: DType, result: DType, shape: Shape
) -> Array:
    while True:
        node, inlined = _combine(op, operands, dtype, result, math.prod(shape))
        pending = Pending(device._backend, node, shape)
        # Another thread may have evaluated an operand in order to overwrite that one's inputs.
        if all(operand.node is not None for operand in inlined):
            break
    x = new_array(pending, device)
    if not is_enabled() or any(storage.is_shared() for storage in node.inputs.values()):
        x._computed()
    return x


def apply(
    device: Device, op: Op, operands: Sequence[Operand], dtype: DType, result: DType, shape: Shape
) -> Array:
    """An elementwise operation: deferred if it is large and the device can fuse it."""
    backend = device._backend
    if math.prod(shape) >= backend.fusion_threshold and _can_fuse(
        backend, op.name, operands, dtype
    ):
        return _defer(device, op.name, operands, dtype, result, shape)
    values = [x._computed() if isinstance(x, Array) else x for x in operands]
    return new_array(backend.apply(op, values, dtype, result, shape), device)


def convert(x: Array, dtype: DType) -> Array:
    """The values of `x` as another dtype."""
    backend = x._device._backend
    if x.size >= backend.fusion_threshold and _can_cast(backend, x.dtype, dtype):
        return _defer(x._device, "cast", (x,), x.dtype, dtype, x.shape)
    return copy(x, dtype)


def copy(x: Array, dtype: DType | None = None) -> Array:
    """A row-major copy, made now."""
    duplicate = new_array(
        x._device._backend.empty(x.shape, x.dtype if dtype is None else dtype), x._device
    )
    assign(duplicate, duplicate._data, x)
    return duplicate


def begin_write(x: Array) -> Any:
    """The data of `x`, ready to be changed. Every write to a user's array starts here."""
    data = x._computed()
    if not x._device._backend.is_writable(data):
        raise ValueError(
            "this array is read-only (a broadcast view, or read-only memory from outside):"
            " write to a copy, made with asarray(x, copy=True)"
        )
    if x._storage.readers:
        x._storage.settle()
    return data


def assign(x: Array, target: Any, value: Operand) -> None:
    """Write `value` to `target`, a view of what `begin_write(x)` gave or of a new array."""
    backend = x._device._backend
    if not isinstance(value, Array):
        backend.fill(target, value)
        return
    pending = value._data
    if type(pending) is Pending and _can_cast(backend, pending.dtype, target.dtype):
        with pending.lock:
            node = pending.node
            if node is not None and pending.size == target.size and node.runs < MAX_RUNS:
                backend.evaluate(node.cast(target.dtype).program(target.shape), target)
                return
    backend.assign(target, value._computed())


def update(x: Array, op: Op, operand: Operand, dtype: DType) -> None:
    """`x = op(x, operand)` in place, computed in `dtype`."""
    backend = x._device._backend
    operands = (x, operand)
    if type(x._data) is Pending and x._data.node is not None:
        # No view of a pending array exists, so it can simply stand for a longer expression.
        result = apply(x._device, op, operands, dtype, dtype, x.shape)
        if dtype != x.dtype:
            result = convert(result, x.dtype)
        x._data = result._data
        return
    target = begin_write(x)
    if target.size < backend.fusion_threshold or not _can_fuse(backend, op.name, operands, dtype):
        assign(x, target, apply(x._device, op, operands, dtype, dtype, target.shape))
        return
    while True:
        node, inlined = _combine(op.name, operands, dtype, dtype, target.size)
        program = node.cast(target.dtype).program(target.shape)
        if not inlined:
            backend.evaluate(program, target)
            return
        with inlined[0].lock:
            if inlined[0].node is not None:
                backend.evaluate(program, target)
                return


def reduce(kind: Reduction, x: Array, axes: Axes, dtype: DType, parameter: float) -> Any:
    """The data of a reduction, which runs the expression of a pending `x` without storing it."""
    backend = x._device._backend
    data = x._data
    if type(data) is Pending:
        with data.lock:
            node = data.node
            if node is not None and node.runs < MAX_RUNS:
                return backend.reduce(kind, node.program(data.shape), axes, dtype, parameter)
        data = x._computed()
    return backend.reduce(kind, data, axes, dtype, parameter)


def synchronize(*arrays: Array) -> None:
    """Return once these arrays are computed; with none, once all deferred and queued work is."""
    for x in arrays:
        if not isinstance(x, Array):
            raise TypeError(f"synchronize takes arrayarm arrays, not {type(x).__name__}")
        x._computed()
    if not arrays:
        evaluate_all()
    for device in {x._device for x in arrays} or opened_devices():
        device._backend.synchronize()
