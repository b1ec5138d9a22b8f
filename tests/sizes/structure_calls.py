"""The calls that only make, move, pick or order elements, and so must give NumPy's very bits.

Each is a function of the namespace, which is arrayarm or NumPy, and of `Operands`. Its label
starts with the name of the public function that it covers.
"""

import functools
import pickle

import draws
import numpy as np

import arrayarm as xp

WIDTH = 16


class Operands:
    """Fresh arrays in one namespace. Those of another `Operands` of that size have equal values."""

    def __init__(self, size, dtype, place):
        self.size, self.dtype, self.place = size, dtype, place

    @property
    def x(self):
        return self.place(_values("x", self.size, self.dtype))

    @property
    def y(self):
        return self.place(_values("y", self.size, self.dtype))

    @property
    def mask(self):
        return self.place(_values("mask", self.size, np.dtype(bool)))

    @property
    def indices(self):
        """Some are negative, and some repeat."""
        return self.place(_indices(self.size, self.size))

    @property
    def shape(self):
        """Rounded away from the threshold, where that is a multiple of the width."""
        return (max(self.size // WIDTH, 1), WIDTH)

    @property
    def matrix(self):
        return self.place(_values("matrix", self.shape, self.dtype))

    @property
    def rows(self):
        return self.place(_indices(self.shape[0], self.shape[0]))

    @property
    def columns(self):
        return self.place(_indices(self.shape, WIDTH))

    @property
    def device(self):
        return self.place(np.zeros(1, bool)).device

    @property
    def options(self):
        return {"dtype": self.dtype, "device": self.device}

    @property
    def scalar(self):
        """The value whose bits are the easiest to lose."""
        if self.dtype.kind in "iu":
            return np.iinfo(self.dtype).max
        return {"b": True, "f": -0.0, "c": complex(-0.0, np.inf)}[self.dtype.kind]


@functools.lru_cache(16)
def _values(name, shape, dtype):
    return draws.mixed(draws.generator(name, shape, dtype), shape, dtype)


@functools.lru_cache(16)
def _indices(shape, length):
    return draws.generator(shape, length).integers(-length, length, shape)


def _filled(x, value):
    x[...] = value
    return x


def _assigned(x, key, value):
    """`value` may be a function of `x`, which makes an operand that overlaps it."""
    value = value(x) if callable(value) else value
    # NumPy does not guard every kind of assignment against overlap.
    x[key] = value.copy() if isinstance(value, np.ndarray) else value
    return x


def _updated(x, key, value):
    x[key] += value(x)
    return x


def _read_then_written(ns, o):
    x = o.x
    earlier = ns.where(o.mask, x, o.y)
    x[...] = o.y
    return earlier, x


def _argsort(ns, x, axis=-1, descending=False):
    if ns is xp:
        return xp.argsort(x, axis=axis, descending=descending)
    if not descending:
        return np.argsort(x, axis, stable=True)
    return np.flip(x.shape[axis] - 1 - np.argsort(np.flip(x, axis), axis, stable=True), axis)


def _sort(ns, x, axis=-1, descending=False):
    if ns is xp:
        return xp.sort(x, axis=axis, descending=descending)
    return np.take_along_axis(x, _argsort(np, x, axis, descending), axis)


def _unique(name, *fields):
    def call(ns, o):
        x = o.x
        if ns is xp:
            return getattr(xp, name)(x)
        # NumPy's own do not sort, and order complex NaNs by other rules.
        order = np.lexsort((x.imag, x.real))
        is_start = np.concatenate([[True], x[order][1:] != x[order][:-1]])
        (starts,) = np.nonzero(is_start)
        inverse = (np.cumsum(is_start) - 1)[np.argsort(order)]
        parts = {"indices": order[starts], "inverse": inverse}
        parts["counts"] = np.diff(starts, append=x.size)
        return (x[order[starts]], *(parts[field] for field in fields))

    return call


def _round_trip(ns, o):
    return o.x.to_device("cpu").to_device(o.device)


CREATION = {
    "arange": lambda ns, o: ns.arange(-7, 3 * o.size - 7, 3, device=o.device),
    "linspace": lambda ns, o: ns.linspace(
        -3, o.size / 4 - 3, o.size, endpoint=False, dtype=ns.float32, device=o.device
    ),
    "asarray": lambda ns, o: ns.asarray(o.x, copy=True),
    "from_dlpack": lambda ns, o: ns.from_dlpack(o.x, copy=True),
    "to_device": _round_trip,
    "__reduce_ex__": lambda ns, o: pickle.loads(pickle.dumps(o.x, 5)),
    "empty": lambda ns, o: _filled(ns.empty(o.size, **o.options), o.x),
    "empty_like": lambda ns, o: _filled(ns.empty_like(o.x), o.scalar),
    "eye": lambda ns, o: ns.eye(*o.shape, k=-1, **o.options),
    "full": lambda ns, o: ns.full(o.size, o.scalar, **o.options),
    "full_like": lambda ns, o: ns.full_like(o.x, o.scalar),
    "ones": lambda ns, o: ns.ones(o.size, **o.options),
    "ones_like": lambda ns, o: ns.ones_like(o.x),
    "zeros": lambda ns, o: ns.zeros(o.size, **o.options),
    "zeros_like": lambda ns, o: ns.zeros_like(o.x),
    "meshgrid": lambda ns, o: ns.meshgrid(o.x[: o.shape[0]], o.matrix[0, :], indexing="ij"),
    "tril": lambda ns, o: ns.tril(o.matrix, k=-3),
    "triu": lambda ns, o: ns.triu(o.matrix, k=-(o.shape[0] // 2)),
}
MANIPULATION = {
    "broadcast_arrays": lambda ns, o: ns.broadcast_arrays(o.matrix[:, :1], o.matrix[0, :]),
    "broadcast_to": lambda ns, o: ns.broadcast_to(o.matrix[0, :], o.shape),
    "concat": lambda ns, o: ns.concat([o.x, o.y[:1], o.y]),
    "concat of columns": lambda ns, o: ns.concat([o.matrix[:, 3:], o.matrix[:, :3]], axis=1),
    "diff": lambda ns, o: ns.diff(o.x, prepend=o.y[:1]),
    "expand_dims": lambda ns, o: ns.expand_dims(o.x, axis=0),
    "flip": lambda ns, o: ns.flip(o.x),
    "imag": lambda ns, o: ns.imag(o.x),
    "real": lambda ns, o: ns.real(o.x),
    "matrix_transpose": lambda ns, o: ns.matrix_transpose(o.matrix),
    "T": lambda ns, o: o.matrix.T,
    "mT": lambda ns, o: o.matrix.mT,
    "moveaxis": lambda ns, o: ns.moveaxis(o.matrix, 0, -1),
    "permute_dims": lambda ns, o: ns.permute_dims(o.matrix, (1, 0)),
    "repeat": lambda ns, o: ns.repeat(o.matrix[:, 0], WIDTH),
    "repeat by counts": lambda ns, o: ns.repeat(o.x, o.place(np.arange(1, o.size + 1) % 3)),
    "reshape": lambda ns, o: ns.reshape(o.matrix.T, (-1,)),
    "roll": lambda ns, o: ns.roll(o.x, 5),
    "squeeze": lambda ns, o: ns.squeeze(o.x[None, :], axis=0),
    "stack": lambda ns, o: ns.stack([o.x, o.y], axis=1),
    "tile": lambda ns, o: ns.tile(o.matrix[0, :], (o.shape[0],)),
    "unstack": lambda ns, o: ns.unstack(o.matrix, axis=1),
    "linalg.diagonal": lambda ns, o: ns.linalg.diagonal(ns.reshape(o.matrix, (-1, 4, 4)), offset=1),
    "linalg.matrix_transpose": lambda ns, o: ns.linalg.matrix_transpose(o.matrix),
    "fft.fftshift": lambda ns, o: ns.fft.fftshift(o.x),
    "fft.ifftshift": lambda ns, o: ns.fft.ifftshift(o.x),
}
ASSIGNMENT = {
    "__setitem__ of a scalar": lambda ns, o: _filled(o.x, o.scalar),
    "__setitem__ of an array": lambda ns, o: _filled(o.x, o.y),
    "__setitem__ of a row": lambda ns, o: _filled(o.matrix, o.matrix[0, :]),
    "__setitem__ of its own row": lambda ns, o: _assigned(o.matrix, ..., lambda m: m[-1, ::-1]),
    "__setitem__ forwards": lambda ns, o: _assigned(
        ns.concat([o.x, o.y[:1]]), slice(1, None), lambda x: x[:-1]
    ),
    "__setitem__ backwards": lambda ns, o: _assigned(
        ns.concat([o.x, o.y[:1]]), slice(-1), lambda x: x[1:]
    ),
    "__setitem__ reversed": lambda ns, o: _assigned(o.x, ..., ns.flip),
    "__setitem__ of an expression": lambda ns, o: _assigned(
        o.x, ..., lambda x: ns.where(o.mask, x, ns.flip(x))
    ),
    "__setitem__ after a read": _read_then_written,
    "__iadd__ of itself": lambda ns, o: _updated(o.x, ..., lambda x: x),
    "__iadd__ reversed": lambda ns, o: _updated(o.x, ..., ns.flip),
    "__iadd__ forwards": lambda ns, o: _updated(
        ns.concat([o.x, o.y[:1]]), slice(1, None), lambda x: x[:-1]
    ),
    "__iadd__ of its first": lambda ns, o: _updated(o.x, ..., lambda x: x[0, ...]),
}
INDEXING = {
    "__getitem__ by a slice": lambda ns, o: ns.where(o.mask, o.x, o.y)[::-3],
    "__getitem__ by an integer": lambda ns, o: ns.where(o.mask, o.x, o.y)[-1],
    "__getitem__ by indices": lambda ns, o: o.x[o.indices],
    "__getitem__ by a mask": lambda ns, o: o.x[o.mask],
    "__getitem__ of rows": lambda ns, o: o.matrix[o.rows],
    "__getitem__ by two": lambda ns, o: o.matrix[o.rows[:, None], o.columns],
    "__setitem__ by indices": lambda ns, o: _assigned(o.x, o.indices, o.y),
    "__setitem__ by indices, of itself": lambda ns, o: _assigned(o.x, o.indices, lambda x: x),
    "__setitem__ by a mask": lambda ns, o: _assigned(o.x, o.mask, o.y[o.mask]),
    "__setitem__ by a mask, of a scalar": lambda ns, o: _assigned(o.x, o.mask, o.scalar),
    "__setitem__ of rows": lambda ns, o: _assigned(o.matrix, o.rows, lambda m: m),
    "nonzero": lambda ns, o: ns.nonzero(o.x),
    "take": lambda ns, o: ns.take(o.x, o.indices),
    "take_along_axis": lambda ns, o: ns.take_along_axis(o.matrix, o.columns, axis=1),
}
SORTING = {
    "sort": lambda ns, o: _sort(ns, o.x),
    "sort descending": lambda ns, o: _sort(ns, o.x, descending=True),
    "sort of columns": lambda ns, o: _sort(ns, o.matrix, axis=0),
    "argsort": lambda ns, o: _argsort(ns, o.x),
    "argsort descending": lambda ns, o: _argsort(ns, o.x, descending=True),
    "argsort of rows": lambda ns, o: _argsort(ns, o.matrix),
    "searchsorted": lambda ns, o: ns.searchsorted(ns.sort(o.x), o.y),
    "searchsorted right": lambda ns, o: ns.searchsorted(ns.sort(o.x), o.y, side="right"),
}
SETS = {
    "isin": lambda ns, o: ns.isin(o.x, o.y[:40]),
    "isin inverted": lambda ns, o: ns.isin(o.y[:40], o.x, invert=True),
    "unique_all": _unique("unique_all", "indices", "inverse", "counts"),
    "unique_counts": _unique("unique_counts", "counts"),
    "unique_inverse": _unique("unique_inverse", "inverse"),
    "unique_values": _unique("unique_values"),
}
