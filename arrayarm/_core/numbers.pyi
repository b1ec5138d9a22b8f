from types import ModuleType

from .array import Array

def introduce_dialects(
    numpy: ModuleType, numpy_kind: type, standard: ModuleType, standard_kind: type
) -> None: ...
def acts_as_number(x: Array) -> bool: ...
