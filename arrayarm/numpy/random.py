"""NumPy's random numbers: its own streams for a seed, drawn on the host and put on the device.

`arrayarm.random` draws on the device, and is quicker, but gives other numbers.
"""

import functools
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random import Generator as _Generator
from numpy.random import RandomState as _State

from .._api import creation
from .._api.installed import is_library
from .._core.array import Array
from .._numpy import table
from .._numpy.fallback import COPYING
from .._numpy.operands import on_host
from .._numpy.registry import Unsupported, everywhere
from . import _mirror

if TYPE_CHECKING:
    from numpy.random import *  # noqa: F403

# These draw positions, as NumPy does, so the elements never leave their device.


@everywhere(_Generator.permutation, _State.permutation)
def _permutation(source: Any, x: Any, axis: int = 0) -> Array:
    if type(x) is not Array or not x.ndim:
        return creation.asarray(source.permutation(on_host(x)), device=getattr(x, "device", None))
    return x.take(source.permutation(x.shape[axis]), axis)


@everywhere(_Generator.shuffle, _State.shuffle)
def _shuffle(source: Any, x: Any, axis: int = 0) -> None:
    if type(x) is not Array:  # such as a list of our arrays, which must be moved and not copied
        source.shuffle(x, *([axis] if axis else []))
    elif not x.ndim:
        raise TypeError("a 0-d array has nothing to shuffle")
    else:
        x[...] = _permutation(source, x, axis)


@everywhere(_Generator.choice, _State.choice)
def _choice(source: Any, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
    if type(a) is not Array or a.ndim != 1 or type(p) is Array:
        raise Unsupported("the weights are on the device, or there is no vector to choose from")
    return a[source.choice(len(a), size, replace, p)]


def _wants_numpy(module_globals: dict[str, Any]) -> bool:
    """A library that was handed a generator expects NumPy's arrays, unless it uses ours."""
    return is_library(module_globals) and not any(
        str(getattr(value, "__name__", "")).startswith("arrayarm")
        for value in module_globals.values()
        if type(value) is type(sys)
    )


def _drawing(function: Callable[..., Any]) -> Callable[..., Any]:
    routine = table.routine(function, COPYING)

    @functools.wraps(function)
    def draw(self: Any, *args: Any, **kwargs: Any) -> Any:
        if _wants_numpy(sys._getframe(1).f_globals) and function.__name__ != "shuffle":
            return function(self._source, *args, **kwargs)
        return routine(self._source, *args, **kwargs)

    return draw


class _OverNumPys:
    """Draws from a plain generator, since NumPy's methods call each other and need its arrays."""

    _source: Any

    def __init_subclass__(cls) -> None:
        original = cls.__bases__[-1]
        for name, member in vars(original).items():
            if name[0] != "_" and callable(member) and name not in vars(cls):
                is_state = name in ("seed", "get_state", "set_state")
                setattr(cls, name, _forwarding(member) if is_state else _drawing(member))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._source,)


def _forwarding(function: Callable[..., Any]) -> Callable[..., Any]:
    return functools.wraps(function)(
        lambda self, *args, **kwargs: function(self._source, *on_host(args), **kwargs)
    )


class Generator(_OverNumPys, _Generator):  # type: ignore[no-redef]
    """NumPy's `Generator`, with results on the default device."""

    def __init__(self, bit_generator: Any) -> None:
        is_plain = type(bit_generator) is _Generator
        self._source = bit_generator if is_plain else _Generator(bit_generator)
        _Generator.__init__(self, self._source.bit_generator)

    def spawn(self, n_children: int) -> list[Any]:
        return [Generator(child) for child in self._source.spawn(n_children)]


class RandomState(_OverNumPys, _State):  # type: ignore[no-redef]
    """NumPy's `RandomState`, with results on the default device."""

    def __init__(self, seed: Any = None) -> None:
        self._source = seed if type(seed) is _State else _State(on_host(seed))
        _State.__init__(self, self._source._bit_generator)


def default_rng(seed: Any = None) -> Any:  # type: ignore[no-redef]
    """A generator with the stream that NumPy's `default_rng` has for this seed."""
    if isinstance(seed, Generator):
        return seed
    source: Any = np.random.default_rng(on_host(seed))
    return Generator(source)


# The module's functions are the methods of one generator, which libraries share.
_shared = np.random.mtrand._rand
for _name in ("choice", "permutation", "shuffle"):
    _method = functools.partial(table.routine(getattr(_State, _name), COPYING), _shared)
    globals()[_name] = functools.update_wrapper(_method, getattr(np.random, _name), updated=())
get_state = np.random.get_state
__path__: list[str] = []  # NumPy's has submodules
_mirror.reflect(np.random, globals())
