"""The generator: every family's methods over one stream."""

import copy
from typing import Self

from ..devices import Device, DeviceLike, find_device
from .arrangements import Arrangements
from .bit_generator import Philox4x32, Seed
from .multivariate import Multivariate


class Generator(Multivariate, Arrangements):
    """Draws arrays on one device, with the methods of NumPy's. Make one with `default_rng`."""

    @property
    def bit_generator(self) -> Philox4x32:
        """The state, which every draw moves on."""
        return self._stream

    @property
    def device(self) -> Device:
        """Where the draws are made."""
        return self._device

    def spawn(self, n_children: int) -> list[Self]:
        """New generators, independent of this one and of all that it has spawned."""
        return [type(self)(stream, self._device) for stream in self._stream.spawn(n_children)]

    def __reduce__(self) -> tuple[type[Self], tuple[Philox4x32, Device]]:
        return type(self), (self._stream, self._device)

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def __repr__(self) -> str:
        return f"Generator(Philox4x32, device={str(self._device)!r})"


Generator.__module__ = "arrayarm.random"  # pickles name the public path, which never moves


def default_rng(
    seed: Seed | Generator | Philox4x32 = None, device: DeviceLike | None = None
) -> Generator:
    """A generator on `device`, or on the default device, from any seed that NumPy takes.

    One of our generators is returned as it is, or for another device shares its stream.
    """
    if isinstance(seed, Generator):
        if device is None or find_device(device) is seed.device:
            return seed
        seed = seed.bit_generator
    return Generator(seed if isinstance(seed, Philox4x32) else Philox4x32(seed), device)
