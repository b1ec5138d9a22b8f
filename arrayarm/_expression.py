"""Elementwise expressions, and the results that wait on them."""

import math
import os
import threading
import weakref
from typing import Any

import numpy as np

from ._core.dtypes import DType
from ._core.protocol import MAX_CONSTANTS, MAX_INPUTS, MAX_STEPS, Backend, Program, Shape, Step
from ._storage import Reader, Storage


class Node:
    """One value of an expression. It holds buffers and other nodes, never arrays."""

    __slots__ = ("args", "below", "constants", "dtype", "inputs", "op", "runs", "value")

    def __init__(self, op: str, dtype: DType, args: tuple["Node", ...], value: Any = None) -> None:
        self.op = op
        self.dtype = dtype
        self.args = args
        self.value = value
        self.runs = 0
        self.below: dict[Node, None] = {}  # each after its own operands
        self.inputs: dict[int, Storage] = {}  # by the identity of the view that is read
        self.constants: set[int] = set()
        for arg in args:
            self.below.update(arg.below)
            self.below[arg] = None
            self.inputs.update(arg.inputs)
            self.constants.update(arg.constants)

    @classmethod
    def reading(cls, data: Any, storage: Storage) -> "Node":
        node = cls("input", data.dtype, (), data)
        node.inputs[id(data)] = storage
        return node

    @classmethod
    def constant(cls, value: np.generic) -> "Node":
        node = cls("constant", value.dtype, (), value)
        node.constants.add(id(node))
        return node

    def cast(self, dtype: DType) -> "Node":
        return self if dtype == self.dtype else Node("cast", dtype, (self,))

    def fits(self) -> bool:
        """Whether a backend can take this, with room for the cast that may close it."""
        return (
            len(self.below) + 2 <= MAX_STEPS
            and len(self.inputs) <= MAX_INPUTS
            and len(self.constants) <= MAX_CONSTANTS
        )

    def program(self, shape: Shape) -> Program[Any]:
        """The form that backends run. Each call counts as a run of every node."""
        steps: list[Step] = []
        inputs: list[Any] = []
        constants: list[np.generic] = []
        positions: dict[int, int] = {}
        for node in (*self.below, self):
            node.runs += 1
            if node.op == "input":
                if id(node.value) in positions:
                    positions[id(node)] = positions[id(node.value)]
                    continue
                positions[id(node.value)] = len(steps)
                args: tuple[int, ...] = (len(inputs),)
                inputs.append(node.value)
            elif node.op == "constant":
                args = (len(constants),)
                constants.append(node.value)
            else:
                args = tuple([positions[id(arg)] for arg in node.args])
            positions[id(node)] = len(steps)
            steps.append(Step(node.op, node.dtype, args))
        return Program(tuple(steps), inputs, constants, shape)


_all_pending: set["weakref.ref[Reader]"] = set()


class Pending:
    """Stands in for an array's data until somebody needs the values, or changes an operand."""

    __slots__ = (
        "__weakref__",
        "_backend",
        "_reference",
        "_result",
        "dtype",
        "lock",
        "nbytes",
        "ndim",
        "node",
        "shape",
        "size",
    )

    def __init__(self, backend: Backend[Any], node: Node, shape: Shape) -> None:
        self.node: Node | None = node
        self.dtype = node.dtype
        self.shape = shape
        self.ndim = len(shape)
        self.size = math.prod(shape)
        self.nbytes = self.size * node.dtype.itemsize
        # Held while the expression runs. A writer to an operand must evaluate it first, so waits.
        self.lock = threading.Lock()
        self._backend = backend
        self._result: Any = None
        self._reference: weakref.ref[Reader] = weakref.ref(self, _all_pending.discard)
        _all_pending.add(self._reference)
        for storage in node.inputs.values():
            storage.add_reader(self._reference)

    def evaluate(self) -> Any:
        with self.lock:
            if self.node is not None:
                self._result = self._backend.evaluate(self.node.program(self.shape))
                self._release()
                _all_pending.discard(self._reference)
            return self._result

    def _release(self) -> None:
        node, self.node = self.node, None
        if node is not None:
            for storage in node.inputs.values():
                if storage.readers:
                    storage.readers.discard(self._reference)

    __del__ = _release


def evaluate_all() -> None:
    for reference in _all_pending.copy():
        if (pending := reference()) is not None:
            pending.evaluate()


def _renew_locks() -> None:
    """A thread that held a lock at the fork does not exist in the child."""
    for reference in _all_pending.copy():
        if isinstance(pending := reference(), Pending):
            pending.lock = threading.Lock()


os.register_at_fork(after_in_child=_renew_locks)
