"""Choices among elements, and their orders."""

import math
from collections.abc import MutableSequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._core.array import Array
from ..._core.dtypes import float_limits, int64, kind_of, uint64
from ..._core.protocol import Shape
from .. import primitives, statistical
from ..arguments import as_axis, as_integer, cast
from ..creation import asarray, iota, zeros
from ..devices import CPU
from ..elementwise import log
from ..indexing import take, take_along_axis
from ..manipulation import concat, flatten, moveaxis, reshape
from ..searching import count_nonzero, searchsorted
from ..sets import unique_all
from ..sorting import argsort, sort
from .integers import Integers
from .parameters import (
    FINITE_WEIGHT,
    LARGEST_COUNT,
    Out,
    Size,
    Values,
    on_device,
    reals,
    shape_for,
    target_of,
)

# Up to this length a key can hold its element's position, and have bits enough left that two keys
# seldom tie. Sorting such keys is much quicker than `argsort`.
_PACKED_UP_TO = 1 << 20
# From a population this many times the sample, draws seldom repeat.
_SPARSE_FROM = 16


class Arrangements(Integers):
    def _elements(self, x: Any) -> Array:
        try:
            return on_device(x, self._device)
        except TypeError as error:
            raise TypeError(
                f"{error}. For other objects, draw their indices or use arrayarm.numpy.random"
            ) from None

    def _orders(self, shape: Shape) -> Array:
        """Along the last axis, each line is a random order of its positions."""
        keys, length = self._bits(shape), shape[-1]
        if length > _PACKED_UP_TO:
            return argsort(keys)
        mask = (1 << length.bit_length()) - 1
        packed = keys & (2**64 - 1 - mask) | cast(iota(length, self._device), uint64)
        return cast(sort(packed) & mask, int64)

    def permutation(self, x: Values, axis: int = 0) -> Array:
        """A copy of `x` with its slices along `axis` in random order. An integer is a range."""
        if isinstance(x, np.integer | int):
            return self._orders((max(int(x), 0),))
        array = self._elements(x)
        if array.ndim == 0 and array.dtype.kind in "iu":  # as `integers` gives
            return self.permutation(int(array))
        axis = as_axis(axis, array.ndim)
        return take(array, self._orders((array.shape[axis],)), axis=axis)

    def permuted(self, x: Values, *, axis: int | None = None, out: Out = None) -> Array:
        """`x` with each line along `axis` in an order of its own; without one, all its elements."""
        array = self._elements(x)
        target = None if out is None else target_of(out, array.dtype, self._device)
        if target is not None and target.shape != array.shape:
            raise ValueError(f"out has shape {target.shape}, but x has shape {array.shape}")
        if axis is None:
            result = reshape(self.permutation(flatten(array)), array.shape)
        else:
            lines = moveaxis(array, as_axis(axis, array.ndim), -1)
            result = moveaxis(take_along_axis(lines, self._orders(lines.shape)), -1, axis)
        return result if target is None else primitives.assign(target, result)

    def shuffle(self, x: Array | NDArray[Any] | MutableSequence[Any], axis: int = 0) -> None:
        """Put the slices of an array along `axis`, or the items of a list, in random order."""
        if not isinstance(x, Array | np.ndarray | MutableSequence) or getattr(x, "ndim", 1) == 0:
            raise TypeError("shuffle takes an array with at least one axis, or a mutable sequence")
        if isinstance(x, Array):
            primitives.assign(x, self.permutation(x, axis))
            return
        # The host's objects take their order from the cpu, where the stream has the same bits.
        on_host = Arrangements(self._stream, CPU)
        if isinstance(x, np.ndarray):
            axis = as_axis(axis, x.ndim)
            x[...] = x.take(primitives.to_host(on_host.permutation(x.shape[axis])), axis)
        elif axis != 0:
            raise NotImplementedError("only arrays can be shuffled along another axis than 0")
        else:
            items = list(x)
            for place, source in enumerate(on_host.permutation(len(items)).tolist()):
                x[place] = items[source]

    def _probabilities(self, p: Values, population: int) -> Array:
        given = on_device(p, self._device)
        weights = reals(self._device, "p", given, FINITE_WEIGHT)
        if weights.shape != (population,):
            raise ValueError(f"p must have shape {(population,)}, not {weights.shape}")
        floats = [x.dtype for x in (given, weights) if kind_of(x.dtype) == "f"]
        precisions = [float(float_limits(dtype).eps) for dtype in floats]
        total = float(statistical.sum(weights))
        if abs(total - 1) > math.sqrt(max(precisions)):
            raise ValueError(f"p must add up to 1, not {total}")
        return weights

    def _weighted(self, weights: Array, shape: Shape) -> Array:
        """As integers the running sum is exact, so nothing of weight 0 is ever chosen."""
        ends = cast(statistical.cumulative_sum(cast(weights * 2.0**62, int64)), uint64)
        return searchsorted(ends, self._up_to(ends[-1] - 1, shape, True), side="right")

    def _distinct(self, population: int, count: int) -> Array:
        if population < _SPARSE_FROM * count:
            return asarray(self._orders((population,))[:count], copy=True)
        chosen = zeros(0, dtype=int64, device=self._device)
        while chosen.size < count:
            drawn = concat([chosen, self.integers(population, size=count - chosen.size)])
            chosen = take(drawn, sort(unique_all(drawn).indices))
        return chosen

    def _distinct_weighted(self, weights: Array, count: int) -> Array:
        """The first to finish, of exponential waits with these rates."""
        if int(count_nonzero(weights)) < count:
            raise ValueError(f"p has fewer than {count} entries above 0, and replace is False")
        log_waits = log(self._exponential(weights.shape)) - log(weights)
        return asarray(argsort(log_waits)[:count], copy=True)

    def choice(
        self,
        a: Values,
        size: Size = None,
        replace: bool = True,
        p: Values | None = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Array:
        """Slices of `a` along `axis`, or for an integer, numbers below it, with probabilities `p`.

        A sample without replacement is in random order, whatever `shuffle` is.
        """
        array = None if isinstance(a, int) else self._elements(a)
        if array is not None and array.ndim:
            axis = as_axis(axis, array.ndim)
            population = array.shape[axis]
        elif array is None or array.dtype.kind in "iu":
            array, population = None, as_integer("a", a)
        else:
            raise ValueError(f"a must be an integer or have an axis, but is one {array.dtype}")
        shape = shape_for(size)
        count = math.prod(shape)
        if count and not 0 < population <= LARGEST_COUNT:
            raise ValueError(f"a must have from 1 to 2**63 - 1 entries, not {population}")
        weights = None if p is None else self._probabilities(p, population)

        if not count or (replace and weights is None):
            indices = self.integers(population, size=shape)
        elif replace and weights is not None:
            indices = self._weighted(weights, shape)
        elif count > population:
            raise ValueError(f"cannot choose {count} from {population} when replace is False")
        elif weights is None:
            indices = reshape(self._distinct(population, count), shape)
        else:
            indices = reshape(self._distinct_weighted(weights, count), shape)
        return indices if array is None else array[(*(slice(None),) * axis, indices)]
