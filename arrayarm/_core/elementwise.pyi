from collections.abc import Callable

from .array import Array
from .descriptor import AnyBackend
from .dispatch import Primitive
from .dtypes import DType
from .operations import Op

class Elementwise(Primitive):
    def __init__(
        self,
        backend: AnyBackend,
        op: Op,
        dtype: DType,
        result: DType,
        check_exponent: Callable[[Array], None] | None = None,
    ) -> None: ...

class Update(Primitive):
    def __init__(self, elementwise: Elementwise) -> None: ...

class Convert(Primitive):
    def __init__(self, dtype: DType) -> None: ...

class Assign(Primitive): ...
