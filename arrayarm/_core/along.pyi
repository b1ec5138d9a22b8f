from collections.abc import Callable
from typing import TypeVar, overload

from .array import Array
from .descriptor import AnyBackend
from .dispatch import Primitive
from .dtypes import DType
from .protocol import Axes
from .view import View

_Result = TypeVar("_Result", covariant=True)

class Reduce(Primitive):
    def __init__(
        self,
        backend: AnyBackend,
        method: object,
        axes: Axes,
        dtype: DType,
        keepdims: bool,
        step: str | None = None,
        correction: float = 0,
    ) -> None: ...

class Kernel(Primitive):
    def __init__(
        self, method: Callable[..., None], dtype: DType, result: DType, *constants: object
    ) -> None: ...

class Allocating(Primitive[_Result]):
    @overload
    def __init__(
        self: Allocating[Array],
        method: Callable[..., View | None],
        dtype: DType,
        *constants: object,
    ) -> None: ...
    @overload
    def __init__(
        self: Allocating[tuple[Array, ...]],
        method: Callable[..., tuple[View | None, ...] | None],
        dtype: DType,
        *constants: object,
    ) -> None: ...

class OnSquares(Primitive[Array]):
    def __init__(self, method: Callable[..., View], dtype: DType) -> None: ...
