"""Runs, checks and times a case's function on one library."""

import time
from typing import Any

from . import checks
from .cases import Case
from .inputs import Inputs
from .libraries import Library


class Trial:
    seconds = 0.1

    def __init__(self, library: Library, case: Case, inputs: Inputs) -> None:
        self.batched = case.batched
        self._library = library
        self._case = case
        self._hosts, operands = inputs.make(case)
        for operand in operands:
            library.wait(operand)
        self._call = library.bind(case, operands)

    def run_once(self) -> Any:
        result = self._call()
        self._library.wait(result)
        return result

    def error(self, result: Any) -> float:
        key, expected = self._case.reference(self._case.compute, self._hosts)
        return checks.relative_error(self._library.download(result, key), expected)

    def time(self, calls: int) -> float:
        call, wait, queue = self._call, self._library.wait, self._library.start
        start = time.perf_counter()
        for _ in range(calls - 1):
            queue(call()) if queue else call()
        wait(call())
        return time.perf_counter() - start
