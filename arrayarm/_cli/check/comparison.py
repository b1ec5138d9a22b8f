"""Whether two arrays agree, and if not, where and by how much."""

from typing import Any, NamedTuple

import numpy as np

from ..._core.dtypes import DType, computed_as
from ..._core.protocol import HostArray


class Comparison(NamedTuple):
    subject: str
    found: HostArray
    expected: HostArray
    allowed: Any = 0
    """The largest error, for all elements or for each."""
    dtype: DType | None = None
    """What that of `found` must be."""


class Verdict(NamedTuple):
    failure: str | None = None
    elements: dict[str, dict[str, Any]] | None = None
    """The "first" and the "worst" that differ."""
    share_of_bound: float = 0
    """The most of its allowance that an element used, if all agree."""


def compare(comparison: Comparison, expects_nan: bool) -> Verdict:
    """NaN agrees only with NaN, and only where it is expected."""
    subject, found, expected, allowed, dtype = comparison
    if found.shape != expected.shape:
        return Verdict(f"{subject} has the shape {found.shape}, not {expected.shape}")
    if dtype is not None and found.dtype != dtype:
        return Verdict(f"{subject} has the dtype {found.dtype}, not {dtype}")
    found, expected = (x.astype(computed_as(x.dtype), copy=False) for x in (found, expected))
    is_equal = found == expected
    if expects_nan:
        is_equal |= np.isnan(found) & np.isnan(expected)
    unequal = np.flatnonzero(~is_equal)
    if not unequal.size:
        return Verdict()

    ours, theirs, bounds = (
        np.broadcast_to(x, found.shape).flat[unequal] for x in (found, expected, allowed)
    )
    wide = np.result_type(theirs.dtype, np.longdouble if theirs.dtype.kind in "iu" else np.float64)
    errors = np.abs(ours.astype(wide) - theirs.astype(wide))
    # A bound that comes from the result itself may be infinite, and then it excuses nothing.
    differs = ~((errors <= bounds) & (bounds > 0) & np.isfinite(bounds))
    if not differs.any():
        return Verdict(share_of_bound=float(np.max(errors / bounds)))

    def element(at: np.intp) -> dict[str, Any]:
        # As text, since JSON has no NaN and no complex numbers.
        return {
            "index": [int(each) for each in np.unravel_index(unequal[at], found.shape)],
            "found": str(ours[at]),
            "expected": str(theirs[at]),
            "allowed_error": f"{float(bounds[at]):.3g}",
        }

    excess = np.where(differs, errors / np.where(bounds > 0, bounds, 1), -1)
    return Verdict(
        f"{subject} differs in {np.count_nonzero(differs):,} of {found.size:,} elements",
        {"first": element(np.argmax(differs)), "worst": element(np.argmax(excess))},
    )
