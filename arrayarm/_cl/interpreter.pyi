from collections.abc import Callable

from .._core.protocol import Program, Step
from .._core.view import View
from .recipes import Recipe

LIMITS: dict[str, int]

class Formula:
    def __init__(self, recipe: Recipe, cost: float, group: int) -> None: ...

class Interpreter:
    def __init__(self, prepare: Callable[[tuple[Step, ...]], Formula | None]) -> None: ...
    def run(self, source: Program, target: View) -> bool: ...
