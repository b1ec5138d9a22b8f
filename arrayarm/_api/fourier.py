"""The fft extension, derived from complex and real transforms along one axis.

`n` and `s` crop or zero-pad the input. `norm` says which direction divides by the length:
"backward" or "forward", or both by its square root for "ortho".
"""

import math
from collections.abc import Sequence

from .._core import dtypes
from .._core.array import Array
from .._core.dispatch import remembered
from .._core.dtypes import DType
from .._core.protocol import Norm
from . import arguments, primitives
from .arguments import as_axis, as_integer, as_integers, cast, floating
from .creation import iota, zeros
from .devices import DeviceLike, device_or_default
from .elementwise import conj
from .interchange import as_array
from .manipulation import along, roll
from .searching import where

Ints = Sequence[int] | None

_OPPOSITE: dict[str, Norm] = {"backward": "forward", "ortho": "ortho", "forward": "backward"}
_NORMS = tuple(_OPPOSITE)


def _length(n: int | None, default: int) -> int:
    length = default if n is None else as_integer("n", n)
    if length < 1:
        raise ValueError(f"a transform needs at least one point, not {length}")
    return length


def _scale(norm: Norm, length: int, inverse: bool) -> float:
    arguments.require_choice("norm", norm, _NORMS)
    if norm == "ortho":
        return 1 / math.sqrt(length)
    return 1 / length if (norm == "backward") == inverse else 1.0


def _resized(x: Array, axis: int, length: int) -> Array:
    if x.shape[axis] >= length:
        return x if x.shape[axis] == length else x[along(axis, slice(length))]
    padded = zeros((*x.shape[:axis], length, *x.shape[axis + 1 :]), dtype=x.dtype, device=x.device)
    padded[along(axis, slice(x.shape[axis]))] = x
    return padded


def _complex(x: Array) -> Array:
    x = floating(as_array(x))
    return cast(x, dtypes.complex_of(x.dtype))


def _transform(x: Array, n: int | None, axis: int, norm: Norm, inverse: bool) -> Array:
    x = _complex(x)
    axis = as_axis(axis, x.ndim)
    length = _length(n, x.shape[axis])
    scale = _scale(norm, length, inverse)
    return primitives.fft(_resized(x, axis, length), axis, inverse, scale)


def fft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The discrete Fourier transform along an axis."""
    return _transform(x, n, axis, norm, inverse=False)


def ifft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The inverse of `fft`."""
    return _transform(x, n, axis, norm, inverse=True)


@remembered(1)
def rfft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The `n // 2 + 1` terms of non-negative frequency in the transform of real input."""
    x = floating(as_array(x))
    if x.dtype.kind == "c":
        raise TypeError(f"this transform takes real input, not {x.dtype}: use fft")
    axis = as_axis(axis, x.ndim)
    length = _length(n, x.shape[axis])
    arguments.require_choice("norm", norm, _NORMS)
    if n is not None or not x.size:  # as a view, since the outcome depends on the length
        x = _resized(x[...], axis, length)
    return primitives.rfft(x, axis, norm)


def irfft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The inverse of `rfft`, with `n` real values; by default an even number."""
    x = _complex(x)
    axis = as_axis(axis, x.ndim)
    length = _length(n, 2 * (x.shape[axis] - 1))
    arguments.require_choice("norm", norm, _NORMS)
    return primitives.irfft(_resized(x, axis, length // 2 + 1), length, axis, norm)


def hfft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The real transform of a Hermitian signal, given its first half."""
    return irfft(conj(_complex(x)), n=n, axis=axis, norm=_OPPOSITE.get(norm, norm))


def ihfft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The inverse of `hfft`."""
    return conj(rfft(x, n=n, axis=axis, norm=_OPPOSITE.get(norm, norm)))


def _passes(x: Array, s: Ints, axes: Ints) -> list[tuple[int, int | None]]:
    """Each axis to transform, with its length where one was asked for."""
    lengths = None if s is None else as_integers("s", s)
    if axes is None:
        axes = range(-(x.ndim if lengths is None else len(lengths)), 0)
    positions = [as_axis(axis, x.ndim) for axis in as_integers("axes", axes)]
    if lengths is None:
        return [(axis, None) for axis in positions]
    if len(lengths) != len(positions):
        raise ValueError(f"s {s} and axes {axes} differ in length")
    pairs = zip(positions, lengths, strict=True)
    return [(axis, x.shape[axis] if length == -1 else length) for axis, length in pairs]


def _transform_each(
    x: Array, passes: list[tuple[int, int | None]], norm: Norm, inverse: bool
) -> Array:
    for axis, length in reversed(passes):
        x = _transform(x, length, axis, norm, inverse)
    return x


def fftn(x: Array, /, *, s: Ints = None, axes: Ints = None, norm: Norm = "backward") -> Array:
    """The discrete Fourier transform along several axes, by default all."""
    x = _complex(x)
    passes = _passes(x, s, axes)
    return _transform_each(x, passes, norm, inverse=False) if passes else +x


def ifftn(x: Array, /, *, s: Ints = None, axes: Ints = None, norm: Norm = "backward") -> Array:
    """The inverse of `fftn`."""
    x = _complex(x)
    passes = _passes(x, s, axes)
    return _transform_each(x, passes, norm, inverse=True) if passes else +x


def _real_passes(x: Array, s: Ints, axes: Ints) -> list[tuple[int, int | None]]:
    passes = _passes(x, s, axes)
    if not passes:
        raise ValueError("a real transform needs at least one axis")
    return passes


def rfftn(x: Array, /, *, s: Ints = None, axes: Ints = None, norm: Norm = "backward") -> Array:
    """`rfft` along the last of the axes, and `fft` along the others."""
    *others, (axis, length) = _real_passes(as_array(x), s, axes)
    return _transform_each(rfft(x, n=length, axis=axis, norm=norm), others, norm, inverse=False)


def irfftn(x: Array, /, *, s: Ints = None, axes: Ints = None, norm: Norm = "backward") -> Array:
    """The inverse of `rfftn`."""
    x = as_array(x)
    *others, (axis, length) = _real_passes(x, s, axes)
    return irfft(_transform_each(x, others, norm, inverse=True), n=length, axis=axis, norm=norm)


def _frequencies(cycles: Array, span: float, dtype: DType | None) -> Array:
    device = cycles.device
    dtype = device._float if dtype is None else arguments.as_dtype(dtype, device)
    if dtypes.kind_of(dtype) != "f":
        raise ValueError(f"frequencies have a real floating dtype, not {dtype}")
    return cast(cycles / span, dtype)


def fftfreq(
    n: int, /, *, d: float = 1.0, dtype: DType | None = None, device: DeviceLike | None = None
) -> Array:
    """The frequency of each term of `fft`, for `n` samples that are `d` apart."""
    n = _length(n, 0)
    terms = iota(n, device_or_default(device))
    return _frequencies(where(terms < (n + 1) // 2, terms, terms - n), n * float(d), dtype)


def rfftfreq(
    n: int, /, *, d: float = 1.0, dtype: DType | None = None, device: DeviceLike | None = None
) -> Array:
    """The frequency of each term of `rfft`, for `n` samples that are `d` apart."""
    n = _length(n, 0)
    return _frequencies(iota(n // 2 + 1, device_or_default(device)), n * float(d), dtype)


def _shift(x: Array, axes: int | Ints, direction: int) -> Array:
    x = as_array(x)
    chosen = range(x.ndim) if axes is None else as_integers("axes", axes)
    positions = tuple(as_axis(axis, x.ndim) for axis in chosen)
    return roll(x, tuple(direction * (x.shape[axis] // 2) for axis in positions), axis=positions)


def fftshift(x: Array, /, *, axes: int | Ints = None) -> Array:
    """A spectrum with its zero frequency moved to the centre."""
    return _shift(x, axes, 1)


def ifftshift(x: Array, /, *, axes: int | Ints = None) -> Array:
    """The inverse of `fftshift`."""
    return _shift(x, axes, -1)
