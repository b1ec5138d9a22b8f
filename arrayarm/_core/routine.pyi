from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from .array import Array
from .protocol import HostArray

_Pairs: TypeAlias = list[tuple[HostArray, Any]]

class Routine:
    name: str
    own: Callable[..., Any] | None
    in_numpy: Callable[..., Any]
    policy: Any
    creates: bool
    cpu_from: int
    def __init__(
        self,
        name: str,
        in_numpy: Callable[..., Any],
        policy: object,
        own: Callable[..., Any] | None,
        cpu_from: int,
        creates: bool,
        inputs: int = 0,
        store: Callable[[Array, Array], Array] | None = None,
    ) -> None: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

class Method(Routine): ...

def numpy_arguments(
    args: Sequence[Any], kwargs: dict[str, Any], fetch: Callable[[Array], HostArray]
) -> tuple[list[Any], dict[str, Any], _Pairs]: ...
def own_results(result: Any, pairs: _Pairs, adopt: Callable[[HostArray], Any]) -> Any: ...
def holds_foreign_array(value: object) -> bool: ...

class UfuncProtocol:
    routines: dict[Any, Routine]
    def __init__(self, in_python: Callable[..., Any]) -> None: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...
