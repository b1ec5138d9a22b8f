from collections.abc import Callable

from .array import Array
from .dispatch import Primitive
from .dtypes import DType

class Product(Primitive):
    def __init__(
        self,
        dtype: DType,
        of_vectors: bool = False,
        sum_products: Callable[[Array, Array, int], Array] | None = None,
    ) -> None: ...
