"""Arithmetic that is held in registers, and single operations along lines, give NumPy's bits."""

import contextlib
import itertools
import operator
import random

import numpy as np
import pytest
from guard import guarded
from programs import fusing_everything, kernel_thresholds, over, own_copy

import arrayarm as xp

SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan, 1.0]
ARITHMETIC = (operator.add, operator.sub, operator.mul, operator.truediv)
COMPARISONS = (operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne)
STEPS = [
    *[lambda ns, a, b, c, f=f: f(a, b) for f in ARITHMETIC],
    *[lambda ns, a, b, c, f=f: f(1.5, a) for f in ARITHMETIC],
    *[lambda ns, a, b, c, f=f: ns.where(f(a, b), c, a) for f in COMPARISONS],
    *[lambda ns, a, b, c, f=f: ns.where(f(0.5, a), -1.0, b) for f in COMPARISONS],
    lambda ns, a, b, c: -a,
    lambda ns, a, b, c: ns.sqrt(abs(a)),
    lambda ns, a, b, c: a**2,
    lambda ns, a, b, c: ns.reciprocal(a),
    lambda ns, a, b, c: ns.maximum(abs(b), abs(a)),
    lambda ns, a, b, c: ns.minimum(a, 0.25),
    lambda ns, a, b, c: ns.clip(a, -0.5, 0.75),
    lambda ns, a, b, c: c * (((a < b) & ~(b < c)) | ((a > 0) ^ (c > 0))),
]


def values(generator, shape, dtype):
    x = generator.standard_normal(shape)
    return np.where(generator.random(shape) < 0.1, generator.choice(SPECIAL, shape), x).astype(
        dtype
    )


def assert_same_bits(found, wanted):
    found = np.asarray(found)
    np.testing.assert_array_equal(found, wanted, strict=True)
    np.testing.assert_array_equal(*[np.signbit(x) & (x == x) for x in (found, wanted)])


def run(ns, choices, operands):
    operands = list(operands)
    for step, picks in choices:
        operands.append(step(ns, *[operands[pick % len(operands)] for pick in picks]))
    return operands[-1] + operands[0]


@pytest.mark.parametrize("threads", [False, True])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_random_formulas_on_rows_of_every_length(dtype, threads):
    draw, generator = random.Random(dtype), np.random.default_rng(3)
    shared = kernel_thresholds(work_per_thread=1, min_item=1, stream_bytes=1)
    with fusing_everything(), shared if threads else contextlib.nullcontext():
        for length in (*range(3, 70, 3), 127, 128, 129, 135, 143, 144, 300, 1000):
            whole = values(generator, (3, 4, length + 3), dtype)
            hosts = [
                whole[:2, 1:, 1:-2],
                whole[1:, :3, 3:],
                whole[0, 0, :length],
                whole[1:, 1:, :1],
            ]
            hosts += [whole[1:, 1:, length - 1 :: -1]] * (length % 4 == 1)
            choices = [
                (draw.choice(STEPS), [draw.choice([-1, -1, draw.randrange(99)]) for _ in range(3)])
                for _ in range(draw.randint(1, 9))
            ]
            with np.errstate(all="ignore"):
                wanted = run(np, choices, hosts)
            assert_same_bits(run(xp, choices, map(own_copy, hosts)), wanted)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_an_update_reads_each_element_before_it_is_written_and_none_beyond(dtype):
    generator = np.random.default_rng(4)
    with fusing_everything():
        for length in range(1, 150):
            target, other = (guarded(generator.random((2, length + 1), dtype)) for _ in range(2))
            wanted = target.copy()
            wanted[:, 1:] += other[:, 1:]
            over(target)[:, 1:] += over(other)[:, 1:]
            assert_same_bits(target, wanted)


def test_more_live_values_than_slots():
    host = np.linspace(1, 2, 200)
    results = []
    with fusing_everything():
        for x in (host, own_copy(host)):
            terms = [x]
            for _ in range(20):
                terms.append(terms[-1] * x)
            while len(terms) > 1:
                terms.append(terms.pop() - terms.pop())
            results.append(terms[0])
    assert_same_bits(results[1], results[0])


@pytest.mark.parametrize("dtype", ["float32", "float64", "int16"])
def test_lines_at_any_stride(dtype):
    host = np.random.default_rng(5).integers(1, 99, (3, 111)).astype(dtype)
    updates = (operator.iadd, operator.isub, operator.imul)
    for update, (by_target, by_source) in itertools.product(
        updates, [(1, 3), (1, -1), (-1, 1), (2, -2)]
    ):
        x, wanted = over(host.copy()), host.copy()
        for a in (x, wanted):
            update(a[0, ::by_target][:37], a[1, ::by_source][:37])
            a[:, 5] = a[2, 9:0:-3] ** 2
            a[2, ::by_target] = 7 - a[1, ::by_target]
        np.testing.assert_array_equal(np.asarray(x), wanted)


@pytest.mark.parametrize("dtype", [f"{kind}{size}" for kind in "iu" for size in (1, 2, 4, 8)])
def test_single_integers(dtype):
    info = np.iinfo(dtype)
    host = np.array([info.min, info.max, 0, 1, info.bits - 1, info.bits, info.max // 3], dtype)
    bitwise = (operator.and_, operator.or_, operator.xor, operator.lshift, operator.rshift)
    elements = list(over(host))
    for function in (*ARITHMETIC[:3], *COMPARISONS, *bitwise):
        found = [[function(a, b).item() for b in elements] for a in elements]
        assert found == function(host[:, None], host).tolist()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_single_floats_compare(dtype):
    host = np.array(SPECIAL, dtype)
    elements = list(over(host))
    for function in COMPARISONS:
        found = [[bool(function(a, b)) for b in elements] for a in elements]
        assert found == function(host[:, None], host).tolist()


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "uint32", "int64"])
def test_a_single_integer_beside_pythons(dtype):
    host = np.array([100, 3], dtype)
    for number, function in itertools.product((0, 7, 127), (*ARITHMETIC[:3], operator.xor, max)):
        for order in (1, -1):
            with np.errstate(over="ignore"):
                wanted = function(*(host[0], number)[::order])
            assert function(*(over(host)[0], number)[::order]) == wanted
    for number in [-1] * (dtype[0] == "u") + [300] * (dtype[-1] == "8"):
        with pytest.raises(OverflowError):
            over(host)[1] + number
