"""The decompositions that go through the host's LAPACK, and show as such in a profile."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._core.dtypes import complex_of
from ..._core.events import record
from ..._core.protocol import HostArray
from ..._core.view import View
from ..runtime import Runtime
from .stacks import dense


def not_finite_message(name: str) -> str:
    return f"{name} cannot converge on a matrix that holds NaN or infinity: remove them first"


def eig(rt: Runtime, x: View, vectors: bool) -> tuple[View, View | None]:
    dtype = complex_of(x.dtype)
    if not x.size:
        return rt.empty(x.shape[:-1], dtype), rt.empty(x.shape, dtype) if vectors else None
    host = _download(rt, x)
    if not vectors:
        return rt.upload(_call(rt, np.linalg.eigvals, host).astype(dtype)), None
    values, basis = _call(rt, np.linalg.eig, host)
    return rt.upload(values.astype(dtype)), rt.upload(basis.astype(dtype))


def eigh(rt: Runtime, x: View, vectors: bool) -> tuple[View, View | None]:
    host = np.tril(_download(rt, x))
    if host.dtype.kind == "c":
        np.einsum("...ii->...i", host).imag = 0
    not_finite = ~np.isfinite(host).all(axis=(-2, -1))
    host[not_finite] = 0
    if vectors:
        values, basis = _call(rt, np.linalg.eigh, host)
        basis[not_finite] *= np.nan
    else:
        values = _call(rt, np.linalg.eigvalsh, host)
    values[not_finite] = np.nan
    return rt.upload(values), rt.upload(basis) if vectors else None


def svd(rt: Runtime, x: View, full_matrices: bool) -> tuple[View, View, View]:
    u, values, vh = _call(rt, np.linalg.svd, _download(rt, x), full_matrices=full_matrices)
    return rt.upload(u), rt.upload(values), rt.upload(vh)


def svdvals(rt: Runtime, x: View) -> View:
    return rt.upload(_call(rt, np.linalg.svdvals, _download(rt, x)))


def _download(rt: Runtime, x: View) -> HostArray:
    return rt.download(x if x.is_row_major else dense(rt, x, x.shape))


def _call(rt: Runtime, function: Callable[..., Any], host: HostArray, **options: bool) -> Any:
    name = function.__name__
    if not np.isfinite(host).all():  # on which some LAPACK routines never return
        raise np.linalg.LinAlgError(not_finite_message(name))
    start = time.perf_counter()
    with np.errstate(all="ignore"):
        result = function(host, **options)
    seconds = time.perf_counter() - start
    record("numpy", name, rt.name, seconds, nbytes=host.nbytes, detail="LAPACK on the host")
    return result
