"""Functions outside the standard that SciPy, scikit-learn, xarray and Dask look for.

They are written over the standard's functions, so they run on every device.
"""

from .contraction import einsum
from .counting import bincount
from .manipulation import pad, transpose
from .medians import median, nanmedian
from .nan_reductions import (
    nanargmax,
    nanargmin,
    nanmax,
    nanmean,
    nanmin,
    nanprod,
    nanstd,
    nansum,
    nanvar,
)

__all__ = [
    "bincount",
    "einsum",
    "median",
    "nanargmax",
    "nanargmin",
    "nanmax",
    "nanmean",
    "nanmedian",
    "nanmin",
    "nanprod",
    "nanstd",
    "nansum",
    "nanvar",
    "pad",
    "transpose",
]
