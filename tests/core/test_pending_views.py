"""Views of pending arrays fuse, and every read and write behaves as if nothing had waited."""

import math
import operator
import random

import numpy as np
import pytest
from core_helpers import is_pending, to_numpy

import arrayarm as xp

VIEWS = {
    "rows": lambda _, x: x[3:-3],
    "reversed": lambda _, x: x[::-1, ::-1],
    "stepped": lambda _, x: x[1::2],
    "transposed": lambda _, x: x.T,
    "flat": lambda ns, x: ns.reshape(x, (-1,)),
    "split": lambda ns, x: ns.permute_dims(ns.reshape(x, (4, -1, 512)), (1, 0, 2)),
    "new axis": lambda _, x: x[:, None, 1:],
    "broadcast": lambda ns, x: ns.broadcast_to(x, (1, *x.shape)),
}


@pytest.mark.parametrize("name", VIEWS)
def test_fusion_continues_through_a_view(device, name, monkeypatch):
    monkeypatch.setattr(device._backend, "recomputes_from", 1)
    host = np.arange(1024 * 512, dtype="int32").reshape(1024, 512)
    y = xp.asarray(host, device=device, copy=True) * 3 + 1
    result = VIEWS[name](xp, y) - 2
    np.testing.assert_array_equal(to_numpy(result), VIEWS[name](np, host * 3 + 1) - 2)
    assert is_pending(y)


def test_a_pending_row_can_be_repeated_and_then_changed(device):
    host = np.arange(300_000, dtype="int32")
    row = xp.asarray(host, device=device, copy=True) + 1
    repeated = xp.broadcast_to(row, (2, host.size))
    doubled = repeated * 2
    row += 1
    np.testing.assert_array_equal(to_numpy(doubled), [2 * host + 2] * 2)
    np.testing.assert_array_equal(to_numpy(repeated), [host + 2] * 2)


class Mirror:
    """Random statements, each run on our arrays and on NumPy's. Integers keep them exact."""

    def __init__(self, device, shape, seed):
        self.random, self.device, self.shape = random.Random(seed), device, shape
        self.values = np.random.default_rng(seed)
        self.pairs = [self.fresh(), self.fresh()]

    def fresh(self):
        host = self.values.integers(-99, 99, self.shape, dtype="int32")
        return xp.asarray(host.copy(), device=self.device), host

    def pick(self):
        return self.random.choice(self.pairs[-self.random.choice([1, 2, 8]) :])

    def window(self, pair, shape):
        """A view of that shape, at a random place and in a random direction."""
        key = []
        for length, wanted in zip(pair[1].shape, shape, strict=True):
            start = self.random.randint(0, length - wanted)
            key.append(slice(start, start + wanted))
        turns = tuple(slice(None, None, self.random.choice([1, 1, -1])) for _ in shape)
        return tuple(x[tuple(key)][turns] for x in pair)

    def operands(self):
        a, b = self.pick(), self.pick()
        if (a[1].shape[0] < a[1].shape[1]) != (b[1].shape[0] < b[1].shape[1]):
            b = tuple(x.T for x in b)
        if a[1].shape != b[1].shape or self.random.random() < 0.3:
            trim = self.random.choice([0, 0, 1])
            shape = [max(1, min(ns) - trim) for ns in zip(a[1].shape, b[1].shape, strict=True)]
            a, b = self.window(a, shape), self.window(b, shape)
        number = self.random.randint(-5, 5)
        others = [tuple(x[key] for x in b) for key in (0, (..., slice(1)), (0, 0))]
        return a, self.random.choice([b, b, b, b, b, (number, number), *others])

    def combine(self):
        op = self.random.choice([operator.add, operator.sub, operator.mul, operator.xor])
        self.pairs.append(tuple(map(op, *self.operands())))

    def choose(self):
        both = zip((xp, np), *self.operands(), strict=True)
        self.pairs.append(tuple(ns.where(a > b, a, b) for ns, a, b in both))

    def cast(self):
        both = zip((xp, np), self.pick(), strict=True)
        self.pairs.append(tuple(ns.astype(ns.astype(x, ns.int16), ns.int32) for ns, x in both))

    def view(self):
        steps = [self.random.choice([1, 1, 1, -1, -1, 2, -2]) for _ in range(2)]
        pair = tuple(x[:: steps[0], :: steps[1]] for x in self.pick())
        self.pairs.append(tuple(x.T for x in pair) if self.random.random() < 0.4 else pair)

    def reshape(self):
        # Whether a reshape copies depends on the layout, so only a new result is taken from it.
        x, host = self.pick()
        rows = math.gcd(host.size, self.random.choice([host.shape[1], 16, 2 * host.shape[0]]))
        self.pairs.append((xp.reshape(x, (rows, -1)) + 1, host.reshape(rows, -1) + 1))

    def update(self):
        op = self.random.choice([operator.iadd, operator.isub, operator.ixor])
        for target, value in zip(*self.operands(), strict=True):
            op(target, value)

    def assign(self):
        (x, host), (value, host_value) = self.operands()
        x[...], host[...] = value, np.copy(host_value)

    def poke(self):
        pair = self.pick()
        element = tuple(self.random.randrange(n) for n in pair[1].shape)
        key = self.random.choice([element, element[0], ([0, -1], [0, -1]), None])
        for x in pair:
            x[x > 50 if key is None else key] = 7

    def reduce(self):
        (x, host), axis = self.pick(), self.random.choice([None, 0, 1])
        np.testing.assert_array_equal(to_numpy(xp.sum(x, axis=axis)), host.sum(axis))

    def read(self):
        x, host = self.pick()
        np.testing.assert_array_equal(to_numpy(x), host, strict=True)

    def drop(self):
        self.pairs.pop(self.random.randrange(len(self.pairs)))
        if len(self.pairs) < 2:
            self.pairs.append(self.fresh())

    def run(self, count):
        weights = {self.combine: 8, self.view: 4, self.drop: 8, self.update: 4, self.assign: 2}
        weights |= dict.fromkeys([self.choose, self.cast, self.reshape], 2)
        weights |= dict.fromkeys([self.poke, self.reduce, self.read], 1)
        for statement in self.random.choices(list(weights), list(weights.values()), k=count):
            statement()
        return self.pairs


# Around 4096, 65536 and 2**17 elements, and far enough above for a stepped view to wait too.
SHAPES = [(63, 65), (64, 65), (255, 257), (256, 258), (256, 511), (258, 512), (520, 512)]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_random_programs_on_the_cpu(shape):
    for seed in range(12):
        for x, host in Mirror("cpu", shape, seed + shape[0]).run(60):
            np.testing.assert_array_equal(to_numpy(x), host, strict=True)


@pytest.mark.parametrize("recomputes_from", [1, 10**9])
def test_random_programs_in_which_everything_waits(recomputes_from, monkeypatch):
    backend = xp.Device("cpu")._backend
    monkeypatch.setattr(backend, "fusion_threshold", 2)
    monkeypatch.setattr(backend, "recomputes_from", recomputes_from)
    for seed in range(150):
        for x, host in Mirror("cpu", (12, 16), seed).run(60):
            np.testing.assert_array_equal(to_numpy(x), host, strict=True)


# Few statements, since each new expression is a kernel to compile.
@pytest.mark.parametrize("shape", [(63, 65), (520, 512)], ids=str)
def test_random_programs_on_a_device(opencl, shape):
    for x, host in Mirror(opencl, shape, 1).run(30):
        np.testing.assert_array_equal(to_numpy(x), host, strict=True)


@pytest.mark.parametrize(
    "view",
    [lambda a: a, lambda a: a[1:-1, ::2], lambda a: a.T],
    ids=["whole", "part", "transposed"],
)
def test_a_value_outlives_its_assignment_to_its_own_operand(device, view):
    host = np.arange(1100 * 512, dtype="int32").reshape(1100, 512)
    x = xp.asarray(host, device=device, copy=True)
    found = []
    for a in (host, x):
        value = view(a) * 3 + 1
        view(a)[...] = value
        a[0] = a[-1] + a[0]
        mirrored = view(a) - view(a)[::-1]
        view(a)[...] = mirrored
        kept = view(a) + 1
        view(a)[...] = kept * 2
        found.append((value, mirrored, kept, a))
    for wanted, ours in zip(*found, strict=True):
        np.testing.assert_array_equal(to_numpy(ours), wanted)
