"""Judges of factorisations and transforms, by the bounds of docs/linalg.md."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..._core.protocol import HostArray
from .case import Hosts, evaluate
from .comparison import Comparison
from .judges import epsilon, widen

Comparisons = Iterator[Comparison]


def adjoint(x: HostArray) -> Any:
    return x.mT.conj()


def _norm(x: HostArray) -> Any:
    return np.sqrt(np.sum(np.abs(x) ** 2, axis=(-2, -1)))


def _unit(a: HostArray) -> float:
    return epsilon(a.dtype) * math.sqrt(max(a.shape[-2:]))


def _double(x: HostArray) -> HostArray:
    """The most precision that LAPACK has."""
    return x.astype(np.result_type(x.dtype, np.float64))


def _small(subject: str, residual: HostArray, bound: Any) -> Comparison:
    norms = np.asarray(_norm(residual), np.float64)
    return Comparison(f"the norm of {subject}", norms, np.zeros_like(norms), bound)


def _triangular(subject: str, x: HostArray, triangle: HostArray, like: HostArray) -> Comparison:
    return Comparison(f"{subject}, which must be triangular,", x, triangle, dtype=like.dtype)


def _orthonormal(subject: str, q: HostArray, multiple: float) -> Comparison:
    columns = q.shape[-1]
    residual = adjoint(widen(q)) @ widen(q) - np.eye(columns)
    bound = multiple * _unit(q) * math.sqrt(columns)
    return _small(f"{subject}^H {subject} - I", residual, bound)


def _spectrum(subject: str, a: HostArray, found: HostArray, expected: HostArray) -> Comparison:
    return Comparison(subject, found, expected, 8 * _unit(a) * _norm(a)[..., None], a.real.dtype)


def solve(call: str, hosts: Hosts, x: HostArray) -> Comparisons:
    a, b = hosts.values()
    bound = 2 * _unit(a) * _norm(a) * _norm(widen(x))
    yield _small("A X - B", widen(a) @ widen(x) - b, bound)


def determinant(call: str, hosts: Hosts, found: HostArray) -> Comparisons:
    (a,) = hosts.values()
    expected = np.linalg.det(_double(a))
    bound = 8 * a.shape[-1] * epsilon(a.dtype) * np.abs(expected)
    yield Comparison("the determinant", found, expected, bound, a.dtype)


def cholesky(call: str, hosts: Hosts, lower: HostArray) -> Comparisons:
    (a,) = hosts.values()
    yield _triangular("L", lower, np.tril(lower), a)
    yield _small("L L^H - A", widen(lower) @ adjoint(widen(lower)) - a, 2 * _unit(a) * _norm(a))


def qr(call: str, hosts: Hosts, q: HostArray, r: HostArray) -> Comparisons:
    (a,) = hosts.values()
    yield _triangular("R", r, np.triu(r), a)
    yield _orthonormal("Q", q, 5)
    yield _small("Q R - A", widen(q) @ widen(r) - a, 5 * _unit(a) * _norm(a))


def eigh(call: str, hosts: Hosts, values: HostArray, vectors: HostArray) -> Comparisons:
    (a,) = hosts.values()
    yield _spectrum("the spectrum", a, values, np.linalg.eigvalsh(_double(a)))
    yield _orthonormal("V", vectors, 8)
    residual = widen(a) @ widen(vectors) - widen(vectors) * values[..., None, :]
    yield _small("A V - V diag(w)", residual, 8 * _unit(a) * _norm(a))


def svd(call: str, hosts: Hosts, u: HostArray, values: HostArray, vh: HostArray) -> Comparisons:
    (a,) = hosts.values()
    yield _spectrum("S", a, values, np.linalg.svdvals(_double(a)))
    yield _orthonormal("U", u, 8)
    yield _orthonormal("V", adjoint(vh), 8)
    residual = widen(u) * values[..., None, :] @ widen(vh) - a
    yield _small("U S V^H - A", residual, 16 * _unit(a) * _norm(a))


def transform(call: str, hosts: Hosts, found: HostArray) -> Comparisons:
    """For the rows of one matrix."""
    (x,) = hosts.values()
    (expected,) = evaluate(call, np, {name: widen(x) for name in hosts})
    length = max(x.shape[1], expected.shape[1])
    bound = (2 + math.log2(length) / 4) * epsilon(x.dtype) * _norm(expected)
    # Any one element's error is within that of them all, and shows where a fault lies.
    yield Comparison("the result", found, expected, bound)
    yield _small("the error", found - expected, bound)
