"""From a seed to a stream of draws."""

import copy
import threading
from collections.abc import Mapping, Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.random import SeedSequence
from numpy.typing import NDArray

from ..._core.array import Array
from ..._core.draws import Stream
from ..arguments import as_integer

Seed: TypeAlias = (
    int
    | np.integer[Any]
    | Sequence[int]
    | NDArray[np.integer[Any]]
    | Array
    | SeedSequence
    | np.random.Generator
    | np.random.BitGenerator
    | np.random.RandomState
    | None
)

_NAME = "Philox4x32"


def _seed_sequence(seed: Seed) -> SeedSequence:
    if isinstance(seed, SeedSequence):
        return seed
    if isinstance(seed, np.random.BitGenerator):
        seed = np.random.Generator(seed)
    if isinstance(seed, np.random.Generator | np.random.RandomState):
        return SeedSequence(int.from_bytes(seed.bytes(16), "little"))
    entropy: Any = seed.tolist() if isinstance(seed, Array) else seed
    return SeedSequence(entropy)


class Philox4x32(Stream):
    """The state of a generator: Philox's key, and the number of the next draw.

    The seed chooses both. One of NumPy's generators, as a seed, is asked for 128 bits.
    """

    def __init__(self, seed: Seed = None) -> None:
        self.seed_seq = _seed_sequence(seed)
        self._spawning = threading.RLock()
        self._seek(*self.seed_seq.generate_state(2, np.uint64).tolist())

    @property
    def state(self) -> dict[str, Any]:
        """A dictionary that can be stored as JSON, and assigned to return to this point."""
        return {"bit_generator": _NAME, "state": {"key": self._key, "draw": self._number}}

    @state.setter
    def state(self, state: Mapping[str, Any]) -> None:
        if not isinstance(state, Mapping):
            raise TypeError(f"a state is a dictionary, not {type(state).__name__}")
        if state.get("bit_generator") != _NAME:
            raise ValueError(f"this is not the state of a {_NAME}")
        words = [as_integer(name, state["state"][name]) for name in ("key", "draw")]
        if not all(0 <= word < 2**64 for word in words):
            raise ValueError("a state's key and draw must be from 0 to 2**64 - 1")
        self._seek(*words)

    def spawn(self, n_children: int) -> list[Self]:
        """New streams, independent of this one and of all that it has spawned."""
        count = as_integer("n_children", n_children)
        if count < 0:
            raise ValueError(f"n_children must not be negative, but is {count}")
        with self._spawning:
            seeds = self.seed_seq.spawn(count)
        return [type(self)(seed) for seed in seeds]

    def __reduce__(self) -> tuple[type[Self], tuple[SeedSequence], dict[str, Any]]:
        return type(self), (self.seed_seq,), self.state

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        self.state = state

    def __copy__(self) -> Self:
        return copy.deepcopy(self)


Philox4x32.__module__ = "arrayarm.random"  # pickles name the public path, which never moves
