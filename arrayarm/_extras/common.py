"""What the extra functions share."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from .._api import creation, data_types, inspection
from .._core.array import Array
from .._core.dtypes import DType

Axis: TypeAlias = int | Sequence[int] | None


def as_array(x: Any) -> Array:
    """`x` itself, wherever it is; anything else as a new array on the default device."""
    return creation.asarray(x)


def on_cpu(x: Array) -> bool:
    return str(x.device) == "cpu"


def as_axes(axis: Axis) -> Any:
    """NumPy takes a list of axes where the standard wants a tuple."""
    return tuple(axis) if isinstance(axis, Sequence) else axis


def default_float(x: Array) -> DType:
    """The widest real dtype of the device that holds `x`."""
    dtype: DType = inspection.__array_namespace_info__().default_dtypes(device=x.device)[
        "real floating"
    ]
    return dtype


def as_floating(x: Array, dtype: Any = None) -> Array:
    """`x` in `dtype` if there is one, and otherwise with integers made floating."""
    if dtype is None:
        dtype = x.dtype if x.dtype.kind in "fc" else default_float(x)
    return data_types.astype(x, dtype, copy=False)
