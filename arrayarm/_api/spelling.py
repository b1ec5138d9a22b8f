"""Errors for NumPy's names and keywords tried on the standard's namespace."""

import importlib
import inspect
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any

from .._core import dispatch

_REMEDY = "for NumPy's spelling, use `import arrayarm.numpy as np`"

_NAMES = {
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")},
    **dict.fromkeys(("array", "asanyarray", "ascontiguousarray"), "asarray"),
    **dict.fromkeys(("concatenate", "hstack", "vstack", "append"), "concat"),
    **dict.fromkeys(("absolute", "fabs"), "abs"),
    **dict.fromkeys(("around", "rint"), "round"),
    **dict.fromkeys(("invert", "bitwise_not"), "bitwise_invert"),
    **dict.fromkeys(("dot", "inner"), "matmul, vecdot or tensordot"),
    **{name: f"linalg.{name}" for name in ("cross", "diagonal", "outer", "trace")},
    **{f"{name}2": f"{name}n" for name in ("fft", "ifft", "rfft", "irfft")},
    "amax": "max",
    "amin": "min",
    "bool_": "bool",
    "conjugate": "conj",
    "copy": "asarray(x, copy=True)",
    "cumprod": "cumulative_prod",
    "cumsum": "cumulative_sum",
    "diag": "linalg.diagonal",
    "double": "float64",
    "fix": "trunc",
    "identity": "eye",
    "int_": "int64",
    "left_shift": "bitwise_left_shift",
    "mod": "remainder",
    "ndarray": "Array",
    "norm": "vector_norm or matrix_norm",
    "power": "pow",
    "ravel": "reshape(x, (-1,))",
    "right_shift": "bitwise_right_shift",
    "swapaxes": "moveaxis or permute_dims",
    "true_divide": "divide",
    "unique": "unique_values",
    "vdot": "vecdot",
}
_KEYWORDS = {
    "a_max": "max=",
    "a_min": "min=",
    "compute_uv": "svdvals(x)",
    "ddof": "correction=",
    "kind": "stable=",
    "newshape": "shape=",
    "out": "x[...] = result",
    "rcond": "rtol=",
    "tol": "rtol=",
    "where": "where(mask, x, y)",
}


def missing_name(module: str, name: str) -> AttributeError:
    """The error for a name that `arrayarm`, its `linalg` or its `fft` lacks."""
    message = f"module {module!r} has no attribute {name!r}"
    if name in getattr(importlib.import_module(module.replace("arrayarm", "numpy")), "__all__", ()):
        advice = (
            f"the standard has {_NAMES[name]}" if name in _NAMES else "it is not in the standard"
        )
        message += f": {advice}; {_REMEDY}"
    return AttributeError(message)


def _advise(
    function: Callable[..., Any], error: TypeError, count: int, keywords: tuple[str, ...]
) -> None:
    """Extend the error of a call that does not fit the standard's signature."""
    if not function.__module__.startswith("arrayarm._api.") or "arrayarm.numpy" in str(error):
        return
    signature = inspect.signature(function)
    try:
        signature.bind(*range(count), **dict.fromkeys(keywords))
    except TypeError:
        known = [f"{_KEYWORDS[key]} for {key}=" for key in keywords if key in _KEYWORDS]
        names = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
        form = ", ".join(known) or f"{function.__name__}{inspect.Signature(names)}"
        error.args = (f"{error}: the standard has {form}; {_REMEDY}",)


def advise_on_calls(namespace: dict[str, Any]) -> None:
    """Remembered functions show their errors to the adviser. Make a module's others do so too."""
    for name in namespace["__all__"]:
        function = namespace.get(name)
        if type(function) is FunctionType and function.__module__.startswith("arrayarm._api."):
            # No call has this many operands, so none is remembered.
            namespace[name] = dispatch.remembered(sys.maxsize)(function)
            namespace[name].__module__ = namespace["__name__"]


dispatch.set_adviser(_advise)
