"""NumPy's names, signatures and dtypes over arrayarm's arrays: `import arrayarm.numpy as np`.

New arrays go to the default device. docs/numpy.md lists what differs, and what runs where.
"""

from typing import TYPE_CHECKING

import numpy as _numpy

from .._api import inspection as _inspection
from .._numpy.fallback import FallbackWarning as FallbackWarning
from . import _mirror

if TYPE_CHECKING:  # editors get NumPy's own signatures
    from numpy import *  # noqa: F403

from ._classes import ndarray as ndarray
from ._classes import ufunc as ufunc  # type: ignore[assignment]
from ._classes import vectorize as vectorize
from ._index_tricks import c_ as c_  # type: ignore[assignment]
from ._index_tricks import mgrid as mgrid  # type: ignore[assignment]
from ._index_tricks import ogrid as ogrid  # type: ignore[assignment]
from ._index_tricks import r_ as r_  # type: ignore[assignment]

globals()["__array_namespace_info__"] = _inspection.__array_namespace_info__
_mirror.reflect(_numpy, globals())
_mirror.install()
