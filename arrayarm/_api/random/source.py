"""What every distribution is made from: draws of a few kinds, and sampling by rejection."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..._core.array import Array
from ..._core.dispatch import Primitive
from ..._core.draws import Sampler
from ..._core.dtypes import DType, float32, float64, uint64
from ..._core.protocol import Shape
from .. import primitives
from ..arguments import as_dtype, as_shape
from ..devices import Device, DeviceLike, device_or_default
from ..manipulation import broadcast_to, flatten, reshape
from ..searching import nonzero
from .bit_generator import Philox4x32
from .parameters import Out, Size, target_of

# From a length and parameters: that many candidates, and which of them are rejected.
Proposal: TypeAlias = Callable[..., tuple[Array, Array]]


class Samplers(NamedTuple):
    """The primitives that draw on one device, for one floating dtype."""

    dtype: DType
    uniform: Sampler
    exponential: Sampler
    normal: Sampler
    bits: Sampler
    scale_bits: Primitive


@functools.cache
def _samplers(device: Device, dtype: DType) -> Samplers:
    return Samplers(
        dtype,
        primitives.sampler(device, "random_uniform", dtype, as_shape),
        primitives.sampler(device, "random_exponential", dtype, as_shape),
        primitives.sampler(device, "random_normal", dtype, as_shape),
        primitives.sampler(device, "random_bits", uint64, as_shape),
        primitives.bit_scaler(device),
    )


class Source:
    """A stream of draws on one device."""

    def __init__(self, bit_generator: Philox4x32, device: DeviceLike | None = None) -> None:
        if not isinstance(bit_generator, Philox4x32):
            raise TypeError(
                f"expected a Philox4x32, not {type(bit_generator).__name__}: use default_rng(seed),"
                " or arrayarm.numpy.random for NumPy's bit generators"
            )
        self._stream = bit_generator
        self._device = device_or_default(device)
        self._default = _samplers(self._device, self._device._float)

    def _samplers_for(self, dtype: Any) -> Samplers:
        if dtype is None:
            return self._default
        wanted = as_dtype(dtype, self._device)
        if wanted is not float32 and wanted is not float64:
            raise TypeError(f"dtype must be float32 or float64, not {wanted}")
        return _samplers(self._device, wanted)

    def _uniform(self, size: Size) -> Array:
        return self._default.uniform.draw(self._stream, size)

    def _exponential(self, size: Size) -> Array:
        """Never 0 or infinite: minus the logarithm of a uniform value that is neither 0 nor 1."""
        return self._default.exponential.draw(self._stream, size)

    def _normal(self, size: Size) -> Array:
        return self._default.normal.draw(self._stream, size)

    def _bits(self, size: Size) -> Array:
        return self._default.bits.draw(self._stream, size)

    def _up_to(self, span: Array | int, size: Size, is_wide: bool) -> Array:
        """uint64 from 0 to `span` inclusive, which is below 2**32 unless `is_wide`.

        Scaling twice as many bits as the span can have keeps every probability within one part in
        2**32 of the others, and needs no second try.
        """
        high = self._bits(size)
        if is_wide:
            limit = span if isinstance(span, Array) else np.uint64(span)
            return self._default.scale_bits(high, self._bits(size), limit)
        return self._default.scale_bits(high, 0, span)

    def _fill(self, out: Out, size: Size, dtype: DType, draw: Callable[[Size], Array]) -> Array:
        """The values of `draw`, which go into `out` if there is one."""
        if out is None:
            return draw(size)
        target = target_of(out, dtype, self._device)
        if size is not None and as_shape(size) != target.shape:
            raise ValueError(f"size {size} is not the shape of out, which is {target.shape}")
        return primitives.assign(target, draw(target.shape))


def until_accepted(propose: Proposal, shape: Shape, *parameters: Array) -> Array:
    """Propose a value for every element, and then again for those whose value was rejected.

    A NaN must never cause a rejection, or this would not end.
    """
    primitives.require_room(shape, parameters[0].dtype, parameters[0].device)
    flat = [flatten(broadcast_to(x, shape)) if x.ndim else x for x in parameters]
    values, rejected = propose(math.prod(shape), *flat)
    (places,) = nonzero(rejected)
    while places.size:
        values[places], rejected = propose(places.size, *(x[places] if x.ndim else x for x in flat))
        places = places[rejected]
    return reshape(values, shape)
