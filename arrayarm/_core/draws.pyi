from collections.abc import Callable

from .array import Array
from .descriptor import AnyBackend
from .dtypes import DType
from .operations import Op
from .protocol import Shape

class Stream:
    @property
    def _key(self) -> int: ...
    @property
    def _number(self) -> int: ...
    def _seek(self, key: int, number: int) -> None: ...

class Sampler:
    def __init__(
        self, backend: AnyBackend, op: Op, dtype: DType, as_shape: Callable[[object], Shape]
    ) -> None: ...
    def draw(self, stream: Stream, size: object, first: int = 0) -> Array: ...
