from collections.abc import Sequence

from .descriptor import AnyBackend
from .dispatch import Primitive
from .dtypes import DType
from .protocol import Axes, BasicKey

class Full(Primitive):
    def __init__(self, backend: AnyBackend, dtype: DType, is_like: bool = False) -> None: ...

class Iota(Primitive):
    def __init__(self, backend: AnyBackend, length: int) -> None: ...

class Borrow(Primitive):
    def __init__(self, backend: AnyBackend, dtype: DType) -> None: ...

class FromNumbers(Primitive):
    def __init__(self, backend: AnyBackend, dtypes: Sequence[DType]) -> None: ...

class Reshape(Primitive):
    def __init__(self, copy: bool | None) -> None: ...

class Permute(Primitive):
    def __init__(self, axes: Axes) -> None: ...

class Index(Primitive):
    def __init__(self, key: BasicKey, units: Axes = ()) -> None: ...

class Component(Primitive):
    def __init__(self, imaginary: bool) -> None: ...
