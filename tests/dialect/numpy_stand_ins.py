"""Stand-ins for NumPy's modules and functions, which take and give its arrays but run our code."""

import functools
from collections import Counter
from types import ModuleType, SimpleNamespace

import numpy

import arrayarm as xp
from arrayarm._core import layout
from arrayarm._core.routine import holds_foreign_array
from arrayarm._numpy import inspection
from arrayarm._numpy.fallback import STRICT, arrays_in
from arrayarm._numpy.table import OWN

CALLS = Counter()
"""How many calls our code has answered, by the name of the function."""

ON_HOST = xp.empty(0).device == "cpu"
LARGEST = 2**26
DTYPES = set(xp.__array_namespace_info__().dtypes().values())


def to_ours(value, pairs):
    """`value` with our arrays for NumPy's. `pairs` gains each of those, and ours for it."""
    if type(value) is numpy.ndarray and value.dtype in DTYPES and value.size <= LARGEST:
        for host, x in pairs:
            if host is value:
                return x
        is_fortran = value.flags.fnc and not ON_HOST
        x = xp.asarray(value.T).T if is_fortran else xp.asarray(value)
        if not value.flags.writeable:
            layout.set_writable(x, False)
        pairs.append((value, x))
        return x
    if type(value) in (list, tuple) and arrays_in(value, numpy.ndarray):
        return type(value)(to_ours(item, pairs) for item in value)
    return value


def to_numpy(value, pairs, keeps_0d):
    if type(value) is list:
        return [to_numpy(item, pairs, keeps_0d) for item in value]
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)([to_numpy(item, pairs, keeps_0d) for item in value])
    if type(value) is not xp.Array:
        return value
    for host, x in pairs:
        if x is value:
            return host
    if 0 in value.strides and value.size > LARGEST:  # a broadcast, which may exceed all memory
        once = value[tuple(slice(None if step else 1) for step in value.strides)]
        return numpy.broadcast_to(to_numpy(once, [], True), value.shape)
    is_fortran = value.flags.fnc
    host = numpy.asarray((value.T if is_fortran else value).to_device("cpu"))
    host = host.T if is_fortran else host
    if any(numpy.may_share_memory(host, given) for given, _ in pairs):
        return host
    host = host.copy("K")  # the tests expect a new array to own its memory
    host.flags.writeable = value.flags.writeable
    return host if host.ndim or keeps_0d else host[()]


def call_ours(name, own, in_numpy, /, *args, **kwargs):
    """Our code's answer, even where the cpu would use NumPy's, unless it declines the call."""
    if holds_foreign_array([*args, *kwargs.values()]) or "like" in kwargs:
        return in_numpy(*args, **kwargs)
    pairs = []
    our_args = to_ours(args, pairs)
    our_kwargs = {key: to_ours(value, pairs) for key, value in kwargs.items()}
    if not pairs and getattr(own.function, "__module__", "") == inspection.__name__:
        return in_numpy(*args, **kwargs)
    before = [] if ON_HOST else [(host.tobytes(), host, x) for host, x in pairs]
    CALLS[name] += 1
    try:
        result = own.function(*our_args, **our_kwargs)
    except TypeError as error:
        if not STRICT.refusal(SimpleNamespace(own=own.function), error, our_args, our_kwargs):
            raise
        CALLS[name] -= 1
    else:
        for old, host, x in before:
            if (new := numpy.asarray(x.to_device("cpu"))).tobytes() != old:
                host[...] = new
        return to_numpy(result, pairs, own.creates or name.endswith("_like"))
    return in_numpy(*args, **kwargs)


class Ufunc:
    def __init__(self, ufunc):
        self._ufunc = ufunc

    def __getattr__(self, name):
        value = getattr(self._ufunc, name)
        own = OWN.get((self._ufunc, name))
        label = f"{self._ufunc.__name__}.{name}".removesuffix(".__call__")
        return value if own is None else functools.partial(call_ours, label, own, value)

    def __call__(self, *args, **kwargs):
        return self.__getattr__("__call__")(*args, **kwargs)

    def __eq__(self, other):
        return other is self or other is self._ufunc

    def __hash__(self):
        return hash(self._ufunc)

    @property
    def __class__(self):
        return numpy.ufunc


class Module:
    def __init__(self, module):
        vars(self)["_module"] = module

    def __getattr__(self, name):
        return stand_in(getattr(self._module, name))

    def __setattr__(self, name, value):
        setattr(self._module, name, value)

    def __dir__(self):
        return dir(self._module)


@functools.cache
def _function(function):
    ours = functools.partial(call_ours, function.__name__, OWN[function], function)
    return functools.update_wrapper(ours, function)


_ufunc, _module = functools.cache(Ufunc), functools.cache(Module)
# Each argument is converted on its own, so ours cannot tell what memory two of them share.
_ABOUT_MEMORY = (numpy.shares_memory, numpy.may_share_memory, numpy.lib.stride_tricks.as_strided)
_FUNCTIONS = {id(key) for key in OWN if not isinstance(key, tuple) and key not in _ABOUT_MEMORY}


def stand_in(value):
    if isinstance(value, ModuleType) and value.__name__.partition(".")[0] == "numpy":
        return _module(value)
    if type(value) is numpy.ufunc and (value, "__call__") in OWN:
        return _ufunc(value)
    return _function(value) if id(value) in _FUNCTIONS else value
