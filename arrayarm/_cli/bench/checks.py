"""Checks results against NumPy in double precision, on samples where that is possible."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias

import numpy as np

from ..._core.protocol import HostArray

SAMPLES = 16
CHUNK = 1 << 18

# Takes the namespace, then the operands.
Compute: TypeAlias = Callable[..., Any]
Key: TypeAlias = tuple[slice, ...]
# Gives an index into the result, and the values that belong there.
Reference: TypeAlias = Callable[[Compute, Sequence[HostArray]], tuple[Key, Any]]


def in_parallel(task: Callable[[int], Any], items: range) -> list[Any]:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        return list(threads.map(task, items))


def whole(compute: Compute, inputs: Sequence[HostArray]) -> tuple[Key, Any]:
    return (), compute(np, *map(widen, inputs))


def unwidened(compute: Compute, inputs: Sequence[HostArray]) -> tuple[Key, Any]:
    """For operations that round nothing."""
    expected = compute(np, *inputs)
    key = (_spread(len(expected)),) if expected.ndim else ()
    return key, expected[key]


def sampled(*input_axes: int | None, result_axis: int = 0) -> Reference:
    """For a result whose slices each depend only on the same slices of the inputs."""

    def reference(compute: Compute, inputs: Sequence[HostArray]) -> tuple[Key, Any]:
        pairs = list(zip(inputs, input_axes, strict=True))
        chosen = _spread(next(x.shape[axis] for x, axis in pairs if axis is not None))
        parts = [x if axis is None else x[_along(axis, chosen)] for x, axis in pairs]
        return _along(result_axis, chosen), compute(np, *map(widen, parts))

    return reference


def product(left_transposed: bool = False, right_transposed: bool = False) -> Reference:
    """Some rows and columns of a matrix product. A single input is both of its operands."""

    def reference(compute: Compute, inputs: Sequence[HostArray]) -> tuple[Key, Any]:
        a = inputs[0].T if left_transposed else inputs[0]
        b = inputs[-1].T if right_transposed else inputs[-1]
        rows, columns = _spread(len(a)), _spread(b.shape[1])
        return (rows, columns), widen(a[rows]) @ widen(b[:, columns])

    return reference


def norm_of_norms(compute: Compute, inputs: Sequence[HostArray]) -> tuple[Key, Any]:
    (x,) = inputs
    norms = in_parallel(lambda at: compute(np, widen(x[at : at + CHUNK])), range(0, x.size, CHUNK))
    return (), compute(np, np.array(norms))


def first_largest(compute: Compute, inputs: Sequence[HostArray]) -> tuple[Key, Any]:
    """A flat argmax of 16-bit floats, which NumPy searches slowly."""
    (x,) = inputs
    largest = in_parallel(lambda at: widen(x[at : at + CHUNK]).max(), range(0, x.size, CHUNK))
    start = CHUNK * np.argmax(largest)
    return (), start + np.argmax(widen(x[start : start + CHUNK]))


def last_rows(compute: Compute, inputs: Sequence[HostArray]) -> tuple[Key, Any]:
    """For a stencil, whose last rows depend only on the input's last rows."""
    expected = compute(np, widen(inputs[0][-SAMPLES:]))
    return (slice(-len(expected), None),), expected


def running_sum(compute: Compute, inputs: Sequence[HostArray]) -> tuple[Key, Any]:
    (x,) = inputs
    step = max(x.size // SAMPLES, 1)
    sums = x[: x.size // step * step].reshape(-1, step).sum(axis=1, dtype=np.float64)
    return (slice(step - 1, None, step),), np.cumsum(sums)


def constant(value: float) -> Reference:
    return lambda compute, inputs: ((slice(None, None, 4099),), np.float64(value))


def relative_error(result: HostArray, expected: Any) -> float:
    """The largest error, over the largest value. Integers, masks and zeros must be exact."""
    expected = np.asarray(expected)
    if expected.ndim and result.shape != expected.shape:
        return np.inf
    if expected.dtype.kind in "iub" or not expected.any():
        return 0.0 if np.array_equal(result, expected) else np.inf
    error = float(np.max(np.abs(result - expected)) / np.max(np.abs(expected)))
    return error if np.isfinite(error) else np.inf


def widen(x: HostArray) -> HostArray:
    return x.astype(np.complex128 if x.dtype.kind == "c" else np.float64)


def _spread(length: int) -> slice:
    """Evenly spaced positions that include the last, where ragged edges are."""
    step = max(length // SAMPLES, 1) | 1
    return slice((length - 1) % step, None, step)


def _along(axis: int, chosen: slice) -> Key:
    return (*[slice(None)] * axis, chosen)
