"""The refusals that the compiled core makes itself. It leaves all others to the namespace."""

import math
from typing import NoReturn

from .dtypes import DType
from .protocol import Backend, Shape


def require_addressable(shape: Shape, dtype: DType) -> None:
    """For arrays that take no room: views that repeat elements, and empty ones."""
    if math.prod(filter(None, shape)) * dtype.itemsize >= 2**63:
        raise ValueError(f"the lengths in shape {shape} are too large to address")


def require_room(shape: Shape, dtype: DType, backend: Backend) -> None:
    nbytes = math.prod(shape) * dtype.itemsize
    if nbytes == 0:
        require_addressable(shape, dtype)
    if nbytes > backend.max_bytes:
        raise MemoryError(
            f"shape {shape} of {dtype} takes {nbytes:,} bytes, but device {backend.name} allows"
            f" at most {backend.max_bytes:,}: work on smaller pieces"
        )


def refuse_write() -> NoReturn:
    raise ValueError(
        "this array is read-only (a broadcast view, or read-only memory from outside):"
        " write to a copy, made with asarray(x, copy=True)"
    )
