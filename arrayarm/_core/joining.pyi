from .array import Array
from .dispatch import Primitive

def can_wait(x: Array) -> bool: ...

class Join(Primitive):
    def __init__(self, axis: int | None, is_new: bool) -> None: ...

class Roll(Primitive):
    def __init__(self, axes: tuple[int, ...] | None) -> None: ...
