"""Runs, checks and times a call's source text on one library."""

import time
import timeit
from typing import Any

import numpy as np

from ..._core.protocol import HostArray
from . import checks
from .cases import EverydayCase
from .everyday import operands
from .libraries import Library


class EverydayTrial:
    batched = True
    # Less than in other groups, since this one has hundreds of cases.
    seconds = 0.05

    def __init__(self, library: Library, case: EverydayCase) -> None:
        self._library = library
        self._call = call = case.call
        self._hosts = operands.named_in(call.source, case.side, case.dtype)
        xp, source = library.spelling(call)
        uploaded = {name: library.upload(host) for name, host in self._hosts.items()}
        self._variables = {"xp": xp, "wait": library.wait, "start": library.start, **uploaded}
        # Some calls leave no array to wait for, and a wait for any array empties the queue.
        self._any_array = library.upload(np.zeros(1, case.dtype))
        library.wait(self._any_array)

        # A deferred result that nobody waits for is never computed.
        if not case.is_smallest or library.start:
            ending = "start" if case.is_smallest else "wait"
            source = (
                f"{source}; {ending}({call.updates})" if call.updates else f"{ending}({source})"
            )
        self._timer = timeit.Timer(
            source,
            setup="; ".join(f"{name} = variables[{name!r}]" for name in self._variables),
            timer=self._clock_when_idle,
            globals={"variables": self._variables},
        )

    def run_once(self) -> Any:
        result = self._evaluate(self._library.spelling(self._call)[1], self._variables)
        if not _is_python_scalar(result):
            self._library.wait(result)
        return result

    def error(self, result: Any) -> float:
        """The reference runs the Array API's spelling, so NumPy's own is checked as well."""
        variables = {"xp": np, **{name: _wide_copy(x) for name, x in self._hosts.items()}}
        expected = self._evaluate(self._call.source, variables)
        found = result if _is_python_scalar(result) else self._library.download(result, ())
        if np.shape(found) != np.shape(expected):
            return np.inf
        found, expected = (
            np.asarray(eval(self._call.compared, variables, {"result": x}))
            for x in (found, expected)
        )
        return checks.relative_error(found, expected)

    def time(self, calls: int) -> float:
        return self._timer.timeit(calls)

    def _clock_when_idle(self) -> float:
        self._library.wait(self._any_array)
        return time.perf_counter()

    def _evaluate(self, source: str, variables: dict[str, Any]) -> Any:
        if not self._call.updates:
            return eval(source, variables)
        exec(source, variables)
        return variables[self._call.updates]


def _is_python_scalar(result: Any) -> bool:
    return type(result) in (bool, int, float)


def _wide_copy(x: HostArray) -> HostArray:
    return checks.widen(x) if x.dtype.kind in "fc" else x.copy()
