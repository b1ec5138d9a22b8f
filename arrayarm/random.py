"""Random numbers that are drawn on the device, with the methods of NumPy's `Generator`."""

from ._api.random.bit_generator import Philox4x32
from ._api.random.generator import Generator, default_rng

__all__ = ["Generator", "Philox4x32", "default_rng"]
