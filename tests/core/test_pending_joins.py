"""Rolls, pads and joins of slices wait on the cpu, and a stencil over them is one pass."""

import random

import numpy
import pytest
from core_helpers import is_pending, to_numpy

import arrayarm as xp
import arrayarm.numpy as ours
from arrayarm._api.devices import CPU

MODES = ("constant", "edge", "wrap", "reflect", "symmetric")


def grid(np, shape=(300, 200)):
    return np.array(numpy.random.default_rng(1).integers(-99, 99, shape), dtype="float64")


def rolled_laplacian(np, u):
    return np.roll(u, 1, 0) + np.roll(u, -1, 0) + np.roll(u, (2, 1), (0, 1)) - 4 * u


def padded_laplacian(mode):
    def laplacian(np, u):
        p = np.pad(u, 1, mode)
        return p[2:, 1:-1] + p[:-2, 1:-1] + p[1:-1, 2:] + p[1:-1, :-2] - 4 * u

    return laplacian


def joined_difference(np, u):
    return np.concatenate([u[:, 1:], u[:, -1:]], axis=1) - np.concatenate([u[:1], u[:-1]])


@pytest.mark.parametrize(
    "stencil", [rolled_laplacian, joined_difference, *map(padded_laplacian, MODES)]
)
def test_a_stencil_is_one_kernel(stencil):
    with xp.default_device("cpu"):
        u = grid(ours)
        with xp.profile() as profile:
            result = to_numpy(stencil(ours, u))
    numpy.testing.assert_array_equal(result, stencil(numpy, grid(numpy)))
    assert [event.name for event in profile.events if event.name != "fill"] == ["elementwise"]


def test_a_join_keeps_the_values_that_it_was_given():
    host = grid(numpy)
    owned, shared = xp.asarray(host, device="cpu", copy=True), xp.asarray(host, device="cpu")
    wanted = numpy.roll(host, 3, 1)
    results = [xp.roll(x, 3, axis=1) for x in (owned, shared)]
    assert [is_pending(x) for x in results] == [True, False]
    owned[...] = host[...] = 0
    for result in results:
        numpy.testing.assert_array_equal(to_numpy(result), wanted)


@pytest.mark.parametrize("extra", [0, 1])
def test_a_loop_of_joins_stays_shallow(extra):
    x, tail = xp.arange(20_000, device="cpu"), xp.zeros(extra, dtype=xp.int64, device="cpu")
    for _ in range(3000):
        x = xp.concat([x[extra:], tail])
    assert int(xp.sum(x)) == sum(range(3000 * extra, 20_000))


def random_statement(draw, shape):
    """A function of a library and two arrays of this shape, which gives a third."""
    axis, shift = draw.randrange(len(shape)), draw.randint(-9, 9)
    cut, mode = draw.randrange(shape[axis]), draw.choice(MODES)
    widths = [(draw.randrange(3), draw.randrange(3)) for _ in shape]
    starts = [draw.randint(0, sum(pair)) for pair in widths]
    window = tuple(slice(start, start + n) for start, n in zip(starts, shape, strict=True))
    ends = [(*[slice(None)] * axis, part) for part in (slice(cut, None), slice(cut))]

    def update(np, a, b):
        a[ends[0]] -= np.roll(b, shift, axis)[ends[0]]
        return a

    def every_other(np, a, b):
        return np.concatenate([a, b], axis)[(*[slice(None)] * axis, slice(None, None, -2))]

    return draw.choice(
        [
            lambda np, a, b: np.roll(a, shift, axis) + b,
            lambda np, a, b: np.roll(a, shift),
            lambda np, a, b: np.roll(a, (shift, 1), (axis, -1)),
            lambda np, a, b: np.roll(a.T, shift, axis).T - np.roll(b, 1, 0)[:1],
            lambda np, a, b: np.pad(a, widths, mode)[window],
            lambda np, a, b: np.concatenate([a[ends[0]], b[ends[1]]], axis),
            lambda np, a, b: np.flip(a, axis) - b,
            lambda np, a, b: (np.roll(a, shift, axis).reshape(-1) + 1).reshape(shape),
            lambda np, a, b: b - np.roll(a, shift, axis).max(axis, keepdims=True),
            update,
            every_other,
        ]
    )


@pytest.mark.parametrize("shape", [(70,), (9, 40), (5, 6, 7), (3, 4, 3, 3, 4)])
@pytest.mark.parametrize("dtype", ["int16", "float32", "complex128"])
def test_random_statements_give_numpys_values(shape, dtype, monkeypatch):
    monkeypatch.setattr(CPU._backend, "fusion_threshold", 4)
    monkeypatch.setattr(CPU._backend, "recomputes_from", 4)
    monkeypatch.setattr(ours.pad, "cpu_from", 0)
    draw = random.Random(f"{shape}{dtype}")
    for _ in range(6):
        hosts = [grid(numpy, shape).astype(dtype) + k for k in range(2)]
        arrays = [xp.asarray(host, device="cpu", copy=True) for host in hosts]
        for _ in range(9):
            statement, i, j = random_statement(draw, shape), -draw.randint(1, 2), draw.randrange(2)
            for np, values in ((numpy, hosts), (ours, arrays)):
                values.append(statement(np, values[i], values[j]))
        for x, host in zip(arrays[::-1], hosts[::-1], strict=True):
            numpy.testing.assert_array_equal(to_numpy(x), host)


def test_views_that_cross_the_parts_diagonally():
    host = grid(numpy)
    x = xp.asarray(host, device="cpu", copy=True)
    for np, a in ((numpy, host), (ours, x)):
        windows = np.lib.stride_tricks.sliding_window_view(np.roll(a.ravel(), 7), 3) + 1
        diagonal = np.diagonal(np.roll(a, (5, 9), (0, 1))) + 1
        parts = np.roll(a * 1j, 4, 1).imag + 1
        found = [numpy.asarray(each) for each in (windows, diagonal, parts)]
        if np is numpy:
            wanted = found
    for pair in zip(found, wanted, strict=True):
        numpy.testing.assert_array_equal(*pair)
