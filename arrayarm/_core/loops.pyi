from collections.abc import Iterable

from .protocol import Shape

def merge_axes(axes: Iterable[tuple[int, Shape]]) -> list[tuple[int, Shape]]: ...
