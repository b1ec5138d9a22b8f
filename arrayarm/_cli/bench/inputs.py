"""Random operands, the same in every library's process."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._core import dtypes
from ..._core.protocol import HostArray
from .cases import AnyCase, Case
from .checks import in_parallel
from .libraries import Library

CHUNK = 1 << 20


class Inputs:
    """Cuts operands from one run of random numbers a dtype, and keeps the latest on the device."""

    def __init__(self, library: Library, cases: Sequence[AnyCase]) -> None:
        self._library = library
        self._cases = [case for case in cases if isinstance(case, Case)]
        self._numbers: dict[str, HostArray] = {}
        self._uploaded: dict[tuple[str, int, int], Any] = {}

    def make(self, case: Case) -> tuple[list[HostArray], list[Any]]:
        """The operands on the host, and the library's own copies of them."""
        if case.dtype not in self._numbers:
            size = max(_elements(other) for other in self._cases if other.dtype == case.dtype)
            self._numbers[case.dtype] = _random(size, dtypes.named(case.dtype))
        hosts, keys, start = [], [], 0
        for shape in case.shapes:
            stop = start + math.prod(shape)
            hosts.append(self._numbers[case.dtype][start:stop].reshape(shape))
            keys.append((case.dtype, start, stop))
            start = stop
        if case.prepare:
            hosts[0] = case.prepare(hosts[0])
        self._uploaded = {key: self._uploaded[key] for key in keys if key in self._uploaded}
        if case.prepare or len(hosts) > 1:
            return hosts, [self._library.upload(host) for host in hosts]
        if not self._uploaded:
            self._uploaded[keys[0]] = self._library.upload(hosts[0])
        return hosts, [self._library.xp.reshape(self._uploaded[keys[0]], case.shapes[0])]


def _elements(case: Case) -> int:
    return sum(map(math.prod, case.shapes))


def _random(size: int, dtype: np.dtype[Any]) -> HostArray:
    """Floats from -2 to 2, or any int8. A longer run starts with the same numbers."""
    numbers = np.empty(size, dtype)
    parts = numbers.view(dtypes.real_of(dtype))

    def fill(start: int) -> None:
        chunk, rng = parts[start : start + CHUNK], np.random.default_rng(start)
        if dtype == dtypes.int8:
            chunk[:] = np.frombuffer(rng.bytes(chunk.size), dtype)
        else:
            chunk[:] = 4 * (rng.random(chunk.size, dtypes.computed_as(chunk.dtype)) - 0.5)

    in_parallel(fill, range(0, parts.size, CHUNK))
    return numbers
