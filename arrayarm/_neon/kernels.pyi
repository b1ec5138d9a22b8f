import numpy as np

from .._core.descriptor import Backend
from .._core.dtypes import DType
from .._core.operations import Op
from .._core.protocol import Axes
from .._core.view import View

class Reducer:
    def __init__(
        self,
        name: str,
        method: str,
        casts: tuple[DType, ...],
        total: DType,
        result: DType,
        smallest: bool = False,
        by_magnitude: bool = False,
        parameter: float = 0.0,
    ) -> None: ...

class Kernels(Backend):
    direct_below: int
    sliced_from: int
    slice_seconds: float
    def has_kernel(self, op: Op, dtype: DType) -> bool: ...
    def use_ufunc(self, op: Op, dtype: DType, result: DType, ufunc: np.ufunc) -> bool: ...
    def divide_by_norms(self, source: View, reducer: Reducer, axes: Axes, eps: float) -> View: ...
