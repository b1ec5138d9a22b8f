"""What the extra functions share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import arrayarm as xp

if TYPE_CHECKING:
    from .._array import Array
    from .._core.dtypes import DType

Axis: TypeAlias = int | Sequence[int] | None


def as_array(x: Any) -> Array:
    """`x` itself, wherever it is; anything else as a new array on the default device."""
    return xp.asarray(x)


def on_cpu(x: Array) -> bool:
    return str(x.device) == "cpu"


def as_axes(axis: Axis) -> Any:
    """NumPy takes a list of axes where the standard wants a tuple."""
    return tuple(axis) if isinstance(axis, Sequence) else axis


def default_float(x: Array) -> DType:
    """The widest real dtype of the device that holds `x`."""
    dtype: DType = xp.__array_namespace_info__().default_dtypes(device=x.device)["real floating"]
    return dtype


def as_floating(x: Array, dtype: Any = None) -> Array:
    """`x` in `dtype` if there is one, and otherwise with integers made floating."""
    if dtype is None:
        dtype = x.dtype if x.dtype.kind in "fc" else default_float(x)
    return xp.astype(x, dtype, copy=False)
