"""Trying a kernel for tensor cores on a product whose answer is known, before its first use."""

import warnings

import numpy as np

from ..._core.dtypes import DType, is_half
from ..._core.protocol import HostArray, Shape
from ..runtime import Kernel, Runtime
from .lines import lines_of
from .plan import Plan, UnfitError, cut
from .problem import Problem, describe
from .strategy import Blocked

# Beyond whole tiles along each axis. It keeps lines aligned.
MARGIN = 16


def prove(rt: Runtime, strategy: Blocked, kernel: Kernel, p: Problem, stages: int) -> None:
    """Raise UnfitError unless the kernel for `p` is right on a product that lies as `p` does.

    That has partial tiles along each axis, and is deep enough to use every stage twice.
    """
    height, width, step, group = strategy.footprint
    m, n, k = height + MARGIN, width + MARGIN, 2 * stages * step + MARGIN
    generator = np.random.default_rng(0)
    lines, views = [], []
    for side, length in ((p, m), (p.transposed, n)):
        lines.append(host := _exact_numbers(generator, (length, k), side.a.dtype))
        along_k = lines_of(side).along_k
        views.append(rt.upload(host) if along_k else rt.upload(host.T).permute((1, 0)))
    expected = (lines[0].astype(np.float64) @ lines[1].astype(np.float64).T).astype(p.dtype)
    a, b = views[0], views[1].permute((1, 0))
    out = rt.upload(np.full((m, n), 77, p.c.dtype))
    known = describe(a, b, out)
    trial, cost = Plan(rt, known), strategy.item_cost(known, k)
    groups = strategy.groups(known)
    trial.add(kernel, groups, group, known, cut(k, 1), cost=cost, label="matmul_trial")
    try:
        trial.run(a, b, out)
    except rt.cl.Error as error:
        raise UnfitError(f"{strategy} cannot be launched") from error
    if not np.array_equal(rt.download(out), expected.astype(p.c.dtype)):
        fault = f"the kernel {strategy} gives a wrong result on {rt.info.name}"
        warnings.warn(f"{fault}, so matmul uses another", RuntimeWarning, stacklevel=2)
        raise UnfitError(fault)


def _exact_numbers(generator: np.random.Generator, shape: Shape, dtype: DType) -> HostArray:
    """Any bytes, or floats so small and whole that their sums are exact in any order."""
    low, high = (-8, 9) if is_half(dtype) else (0, 256)
    return generator.integers(low, high, shape).astype(dtype)
