from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, Generic, TypeVar

from .array import Array

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Result = TypeVar("_Result", default=Array, covariant=True)

class Primitive(Generic[_Result]):
    def attempt(self, *operands: object) -> _Result | None: ...
    def __call__(self, *operands: object) -> _Result: ...

class Bound(Primitive):
    def __init__(self, primitive: Primitive, *fixed: object) -> None: ...

class Chain(Primitive):
    def __init__(self, *stages: Primitive) -> None: ...

local_default: ContextVar[Any]

def forget() -> None: ...
def set_adviser(
    adviser: Callable[[Callable[..., Any], TypeError, int, tuple[str, ...]], None],
) -> None: ...
def declare_constant(kind: type) -> None: ...
def remembered(
    operands: int, sequences_to: type | None = None
) -> Callable[[_Function], _Function]: ...
