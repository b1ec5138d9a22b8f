"""Packing booleans into bytes, and unpacking them."""

from typing import Any

import numpy as np

from .._api import arguments, creation, manipulation
from .._core import dtypes
from .._core.array import Array
from .operands import along, operand
from .registry import off_cpu


def _shifts(bitorder: str, like: Array) -> Array:
    arguments.require_choice("bitorder", bitorder, ("big", "little"))
    shifts = creation.arange(8, dtype=dtypes.uint8, device=like.device)
    return shifts[::-1] if bitorder == "big" else shifts


def _resized(bits: Array, length: int) -> Array:
    """Cut or filled with zeros along the last axis."""
    result = creation.zeros((*bits.shape[:-1], length), dtype=dtypes.uint8, device=bits.device)
    result[..., : bits.shape[-1]] = bits[..., :length]
    return result


@off_cpu(np.packbits)
def packbits(a: Any, /, axis: int | None = None, bitorder: str = "big") -> Array:
    x, axis = along(operand(a), axis)
    if x.dtype.kind not in "biu":
        raise TypeError(f"packbits needs integers or booleans, not {x.dtype}")
    count = -(-x.shape[axis] // 8)
    bits = _resized(manipulation.moveaxis(x, axis, -1) != 0, 8 * count)
    shifted = bits.reshape(*bits.shape[:-1], count, 8) << _shifts(bitorder, x)
    return manipulation.moveaxis(shifted.sum(-1, dtypes.uint8), -1, axis)


@off_cpu(np.unpackbits)
def unpackbits(
    a: Any, /, axis: int | None = None, count: int | None = None, bitorder: str = "big"
) -> Array:
    x, axis = along(operand(a), axis)
    if x.dtype != dtypes.uint8:
        raise TypeError(f"unpackbits needs uint8, not {x.dtype}")
    total = 8 * x.shape[axis]
    bits = (manipulation.moveaxis(x, axis, -1)[..., None] >> _shifts(bitorder, x)) & 1
    bits = bits.reshape(*bits.shape[:-2], total)
    if count is not None:
        bits = _resized(bits, count if count >= 0 else total + count)
    return manipulation.moveaxis(bits, -1, axis)
