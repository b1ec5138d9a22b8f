from .._core.dtypes import DType
from .._core.protocol import Shape
from .._core.view import View
from .kernels import Kernels

def run_in_pieces(
    kernels: Kernels,
    module: str,
    gufunc: str,
    operands: list[View],
    lengths: Shape,
    piece: int,
    cost: float,
    max_workers: int,
    can_refuse: bool = False,
    is_stack: bool = True,
) -> bool: ...
def twiddle(kernels: Kernels, grid: View, fine: View, coarse: View) -> None: ...
def row_major_copy(view: View, dtype: DType) -> View: ...
def as_dtype(view: View, dtype: DType) -> View: ...
def reshaped(view: View, shape: Shape) -> View: ...
