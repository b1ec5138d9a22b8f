"""Questions about arrays that need none of their elements."""

import math
from collections.abc import Callable
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from .._api import arguments
from .._api.devices import CPU
from .._core import dtypes, layout
from .._core.array import Array
from .._core.dtypes import DType
from .operands import NUMBERS, Axis, device_of, operand
from .registry import everywhere, off_cpu, require

_empty = cache(partial(np.empty, 0))


def _of_dtypes(function: Callable[..., Any]) -> Callable[..., Any]:
    """NumPy's own answer, for an empty array in place of each of ours."""
    return lambda *args, **kwargs: function(
        *[_empty(x.dtype) if type(x) is Array else x for x in args], **kwargs
    )


def _is_complex(x: Any) -> bool:
    return operand(x).dtype.kind == "c"


@everywhere(np.result_type)
def result_type(*values: Any) -> DType:
    given = [x.dtype if type(x) is Array else x for x in values]
    is_ours = all(type(x) in NUMBERS or isinstance(x, np.dtype) for x in given)
    return dtypes.promoted(*given) if is_ours else _of_dtypes(np.result_type)(*values)


for _function in (np.can_cast, np.common_type):
    everywhere(_function)(_of_dtypes(_function))
everywhere(np.iscomplexobj)(_is_complex)
everywhere(np.isrealobj)(lambda x: not _is_complex(x))
everywhere(np.shape)(lambda a: operand(a).shape)
everywhere(np.ndim)(lambda a: operand(a).ndim)
everywhere(np.iterable)(lambda y: type(y) is not Array or y.ndim > 0)
everywhere(np.isscalar)(lambda element: type(element) is Array and not element.ndim)
everywhere(np.isfortran)(lambda a: a.flags.f_contiguous and not a.flags.c_contiguous)


@everywhere(np.size)
def size(a: Any, axis: Axis = None) -> int:
    x = operand(a)
    if axis is None:
        return x.size
    return math.prod([x.shape[k] for k in arguments.as_axes(axis, x.ndim)])


@off_cpu(np.may_share_memory)
def may_share_memory(a: Any, b: Any, /, max_work: Any = None) -> bool:
    require(device_of(a, b) is not CPU, "NumPy sees all of the cpu's memory")
    return type(a) is Array and type(b) is Array and layout.may_overlap(a, b)


@off_cpu(np.shares_memory)
def shares_memory(a: Any, b: Any, /, max_work: Any = -1) -> bool:
    """NumPy solves this from the strides alone, so it is given addresses that hold nothing."""
    if not may_share_memory(a, b):
        return False
    anchor = np.empty(1, np.uint8)
    return bool(np.shares_memory(_phantom(a, anchor), _phantom(b, anchor), max_work))


def _phantom(x: Array, anchor: Any) -> Any:
    start = anchor.ctypes.data + layout.offset_of(x)
    interface = {"data": (start, True), "shape": x.shape, "strides": x.strides, "version": 3}
    return np.asarray(SimpleNamespace(__array_interface__=interface | {"typestr": x.dtype.str}))
