"""Dot products of four bytes: by an extension of the device if one works, or in plain OpenCL C."""

from functools import cache
from itertools import product

import numpy as np

from ..._core.dtypes import DType
from ..runtime import BuildError, Runtime
from ..sources import load
from .problem import Types

# Best first: the first also adds to the sum.
EXTENSIONS = (
    "cl_arm_integer_dot_product_accumulate_int8",
    "cl_khr_integer_dot_product",
    "cl_arm_integer_dot_product_int8",
)
# The bytes in a word, which one dot product takes from each operand.
TERMS = 4
TRIAL_ITEMS = 64
EXTREME_WORDS = 0x7F7F7F7F, 0x80808080, 0xFFFFFFFF
SUMS_ABOUT_TO_WRAP = 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF


def offered(rt: Runtime) -> list[str]:
    listed = rt.device.extensions.split()
    return [name for name in EXTENSIONS if name in listed]


def source(rt: Runtime, types: Types, wanted: bool) -> str:
    """Defines USES_DOTS, and `dot_add` if it is `wanted`."""
    return f"{load(USES_DOTS=wanted)}\n{_best(rt, types.a, types.b) if wanted else ''}"


@cache
def _best(rt: Runtime, a: DType, b: DType) -> str:
    """A driver may list an extension that its compiler lacks in OpenCL C 1.2, so each is tried."""
    candidates = (_function(a, b, extension) for extension in offered(rt))
    return next((each for each in candidates if _works(rt, each, a, b)), _function(a, b, "nothing"))


def _function(a: DType, b: DType, extension: str) -> str:
    chosen = {f"USES_{extension}": True}
    return load("matmul_dots", SIGNED_A=a.kind == "i", SIGNED_B=b.kind == "i", **chosen)


def _works(rt: Runtime, function: str, a: DType, b: DType) -> bool:
    try:
        kernel = rt.kernel("matmul_dots_trial", f"{function}\n{load('matmul_dots_trial')}", "P")
    except BuildError:
        return False
    words = np.random.default_rng(0).integers(0, 1 << 32, (TRIAL_ITEMS, 3), np.uint32)
    extremes = list(product(EXTREME_WORDS, EXTREME_WORDS, SUMS_ABOUT_TO_WRAP))
    words[: len(extremes)] = extremes
    left, right = (words[:, [i]].view(dtype).astype(np.int64) for i, dtype in enumerate((a, b)))
    expected = ((left * right).sum(axis=1) + words[:, 2]).astype(np.uint32)
    trial = rt.upload(words)
    kernel.cover(TRIAL_ITEMS, TRIAL_ITEMS, trial.buffer, cost=0)
    return np.array_equal(rt.download(trial)[:, 2], expected)
