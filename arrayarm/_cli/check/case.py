"""One call to check, and what the choice of calls depends on."""

import zlib
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..._core.dtypes import DType
from ..._core.protocol import HostArray
from .comparison import Comparison
from .operands import Operand

Hosts: TypeAlias = dict[str, HostArray]
# Takes the call, its operands, and then each array that the device gave.
Judge: TypeAlias = Callable[..., Iterable[Comparison]]

# No length fills whole vectors, tiles or groups. On OpenCL the first two take the general kernels.
# The last is shared among the cpu's threads, and on OpenCL has kernels compiled for it.
LINE, SMALL, LARGE = (1021,), (37, 53), (523, 509)


class Target(NamedTuple):
    is_cpu: bool
    dtypes: tuple[DType, ...]
    rounds_division: bool
    """Whether float32 quotients and square roots are correctly rounded."""

    def choose(self, everywhere: str, on_cpu: str = "") -> list[DType]:
        """Those of the named dtypes that it has. On OpenCL each one more costs compilations."""
        names = f"{everywhere} {on_cpu if self.is_cpu else ''}".split()
        return [dtype for dtype in self.dtypes if dtype.name in names]


class Case(NamedTuple):
    family: str
    call: str
    """Source text over `xp`, `np` and the operands. Statements may come first, ended by "; "."""
    operands: dict[str, Operand]
    judge: Judge

    @property
    def name(self) -> str:
        operands = ", ".join(f"{name} {operand}" for name, operand in self.operands.items())
        return f"{self.family}: {self.call}" + (f" for {operands}" if operands else "")

    def draw_operands(self) -> Hosts:
        """Seeded by the name, so that they are the same whichever other cases run."""
        rng = np.random.default_rng(zlib.crc32(self.name.encode()))
        return {name: operand.make(rng) for name, operand in self.operands.items()}


def evaluate(source: str, namespace: Any, operands: dict[str, Any]) -> tuple[Any, ...]:
    statements, _, expression = source.rpartition("; ")
    variables = {"xp": namespace, "np": np, **operands}
    exec(statements, variables)
    result = eval(expression, variables)
    return tuple(result) if isinstance(result, tuple) else (result,)
