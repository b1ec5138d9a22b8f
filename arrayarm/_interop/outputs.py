"""NumPy's `out=`, for functions of ours that return a new array."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._api import data_types
from .._core.array import Array
from .._core.dtypes import DType

# These work in the dtype of a wider `out`. The totals also cast to any `out` at all.
_FOLDS = ("sum", "prod", "cumsum", "cumprod")
_TOTALS = frozenset(("add.reduce", "multiply.reduce", *_FOLDS, *(f"nan{name}" for name in _FOLDS)))
_AVERAGES = frozenset(("mean", "var", "std", "nanmean", "nanvar", "nanstd"))
_PRODUCTS = ("matmul", "vecdot")


def run_with_out(
    name: str, own: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """Call `own` in place of NumPy's function `name`."""
    options = dict(kwargs)
    out = options.pop("out", None)
    if out is None:
        return own(*args, **options)
    if isinstance(out, tuple):
        [out] = out
    if not isinstance(out, Array):
        raise TypeError(f"out must be an arrayarm array, not {type(out).__name__}")
    if options.get("dtype") is None and _works_in(out.dtype, name, args):
        options["dtype"] = out.dtype
    result = own(*args, **options)
    if not _fits(result.shape, out.shape, name):
        raise ValueError(f"out has shape {out.shape}, but the result has shape {result.shape}")
    if name not in _TOTALS and not np.can_cast(result.dtype, out.dtype, "same_kind"):
        raise TypeError(f"out has dtype {out.dtype}, which cannot hold a {result.dtype} result")
    out[...] = data_types.astype(result, out.dtype, copy=False)
    return out


def _works_in(dtype: DType, name: str, args: tuple[Any, ...]) -> bool:
    if name == "einsum":
        data = args[1:]
    elif name in _TOTALS or (name in _AVERAGES and dtype.kind == "f"):
        data = args[:1] if len(args) < 3 else ()  # a third argument is the dtype
    else:
        return False
    given = [x.dtype for x in data if isinstance(x, Array | np.ndarray)]
    return any(own != dtype for own in given) and all(np.can_cast(own, dtype) for own in given)


def _fits(shape: tuple[int, ...], out_shape: tuple[int, ...], name: str) -> bool:
    """The inputs of an elementwise ufunc broadcast to `out`."""
    if name in _PRODUCTS or not isinstance(getattr(np, name, None), np.ufunc):
        return shape == out_shape
    lengths = zip(reversed(shape), reversed(out_shape), strict=False)
    return len(shape) <= len(out_shape) and all(own in (1, wanted) for own, wanted in lengths)
