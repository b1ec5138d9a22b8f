from collections.abc import Sequence

import numpy as np

from .._core.view import View
from .queue import Kernel, Queue

VARYING: int

class Offset:
    def __init__(self, slot: int, shift: int = 0) -> None: ...

class Constant:
    def __init__(self, number: int) -> None: ...

class Launch:
    label: str
    detail: str
    def __init__(
        self,
        kernel: Kernel,
        items: int,
        group: int,
        cost: float,
        arguments: Sequence[int | Sequence[bytes | Offset | Constant]],
        label: str,
        detail: str,
    ) -> None: ...

class Recipe:
    launches: tuple[Launch, ...]
    def __init__(
        self, queue: Queue, launches: Sequence[Launch], scratch: Sequence[int] = ()
    ) -> None: ...
    def run(self, views: Sequence[View], constants: Sequence[np.generic] = ()) -> None: ...
