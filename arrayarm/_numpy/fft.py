"""Fourier transforms. On the cpu ours give NumPy's to the pool, so small ones go there directly."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._api import fourier
from .._core.array import Array
from .operands import deliver, operand
from .registry import POOLED_FROM, everywhere, off_cpu, require


def _along_one(transform: Callable[..., Array]) -> Callable[..., Array]:
    def along_one(
        a: Any, n: Any = None, axis: int = -1, norm: Any = None, out: Any = None
    ) -> Array:
        return deliver(transform(operand(a), n=n, axis=axis, norm=norm or "backward"), out)

    return along_one


def _along_several(transform: Callable[..., Array], default_axes: Any) -> Callable[..., Array]:
    def along_several(
        a: Any, s: Any = None, axes: Any = default_axes, norm: Any = None, out: Any = None
    ) -> Array:
        require(not isinstance(s, list | tuple) or all(n is not None for n in s), "None in s")
        return deliver(transform(operand(a), s=s, axes=axes, norm=norm or "backward"), out)

    return along_several


def _frequencies(function: Callable[..., Array]) -> Callable[..., Array]:
    def frequencies(n: Any, d: Any = 1.0, device: Any = None) -> Array:
        if not isinstance(n, int | np.integer | Array):
            raise ValueError(f"n must be an integer, not {n!r}")
        return function(n, d=d, device=device)

    return frequencies


def _shift(function: Callable[..., Array]) -> Callable[..., Array]:
    return lambda x, axes=None: function(operand(x), axes=axes)


for _name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft"):
    everywhere(getattr(np.fft, _name), cpu_from=POOLED_FROM)(_along_one(getattr(fourier, _name)))
for _name in ("fft", "ifft", "rfft", "irfft"):
    _transform = getattr(fourier, f"{_name}n")
    everywhere(getattr(np.fft, f"{_name}n"), cpu_from=POOLED_FROM)(_along_several(_transform, None))
    everywhere(getattr(np.fft, f"{_name}2"), cpu_from=POOLED_FROM)(
        _along_several(_transform, (-2, -1))
    )
off_cpu(np.fft.fftfreq, creates=True)(_frequencies(fourier.fftfreq))
off_cpu(np.fft.rfftfreq, creates=True)(_frequencies(fourier.rfftfreq))
everywhere(np.fft.fftshift)(_shift(fourier.fftshift))
everywhere(np.fft.ifftshift)(_shift(fourier.ifftshift))
