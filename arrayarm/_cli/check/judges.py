"""What a call should have given, from NumPy. A `reference` is source text to run in its place."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from ..._core.dtypes import DType, complex_of, real_of
from ..._core.protocol import HostArray
from .case import Hosts, Judge, evaluate
from .comparison import Comparison

# From the expected values and the real dtype of the result, the largest error of each.
Allowance: TypeAlias = Callable[[HostArray, DType], Any]


def widen(x: HostArray) -> HostArray:
    """Floats in more precision than they have."""
    if x.dtype.kind in "biu":
        return x
    is_double = real_of(x.dtype).itemsize == 8
    real = np.longdouble if is_double else np.float64
    return x.astype(np.result_type(real, np.complex64) if x.dtype.kind == "c" else real)


def _answers(source: str, hosts: Hosts) -> list[HostArray]:
    copies = {name: host.copy() for name, host in hosts.items()}  # some calls write to them
    return [np.asarray(x) for x in evaluate(source, np, copies)]


def _subject(position: int, count: int) -> str:
    return "the result" if count == 1 else f"result {position}"


def exactly(reference: str = "") -> Judge:
    def judge(call: str, hosts: Hosts, *results: HostArray) -> Iterator[Comparison]:
        answers = _answers(reference or call, hosts)
        for n, (found, expected) in enumerate(zip(results, answers, strict=True)):
            yield Comparison(_subject(n, len(results)), found, expected, dtype=expected.dtype)

    return judge


def bit_for_bit(reference: str = "") -> Judge:
    """For calls that only move elements, and so keep the signs of zeros and the bits of NaNs."""

    def bits(x: HostArray) -> HostArray:
        return np.ascontiguousarray(x).view(f"u{min(x.dtype.itemsize, 8)}")

    def judge(call: str, hosts: Hosts, *results: HostArray) -> Iterator[Comparison]:
        for each in exactly(reference)(call, hosts, *results):
            if each.found.dtype == each.dtype:
                subject = f"{each.subject}, read as unsigned integers,"
                each = Comparison(subject, bits(each.found), bits(each.expected))
            yield each

    return judge


def within(allowance: Allowance, reference: str = "", *, widened: bool = True) -> Judge:
    """The result has the precision of the first operand."""

    def judge(call: str, hosts: Hosts, found: HostArray) -> Iterator[Comparison]:
        real = real_of(next(iter(hosts.values())).dtype)
        operands = {name: widen(x) for name, x in hosts.items()} if widened else hosts
        (expected,) = _answers(reference or call, operands)
        dtype = complex_of(real) if expected.dtype.kind == "c" else real
        yield Comparison("the result", found, expected, allowance(expected, real), dtype)

    return judge


def ulps(count: float) -> Allowance:
    return lambda expected, dtype: count * widen(np.spacing(np.abs(expected).astype(dtype)))


def epsilons(count: float, at_least: float = 0) -> Allowance:
    """Relative to the result's magnitude, or to `at_least` where that is larger."""
    return lambda expected, dtype: count * epsilon(dtype) * np.maximum(np.abs(expected), at_least)


def epsilon(dtype: DType) -> float:
    return float(np.finfo(dtype).eps)
