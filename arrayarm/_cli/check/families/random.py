"""Random draws, against their definition in docs/random.md."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from ...._core import dtypes
from ...._core.dtypes import DType
from ...._core.protocol import HostArray
from ..case import LARGE, LINE, Case, Hosts, Target
from ..comparison import Comparison
from ..judges import epsilon

_SEED = 2024
_GENERATOR = f"xp.random.default_rng({_SEED})"
_BELOW = 1_000_003
# A logarithm, a root, a sine and their product, relative to the radius.
_NORMAL_EPSILONS = 16

_ROUNDS = 10
_MULTIPLIERS = np.array([[0xD2511F53], [0xCD9E8D57]], np.uint64)
_KEY_STEPS = np.array([[0x9E3779B9], [0xBB67AE85]], np.uint32)


def cases(target: Target) -> Iterator[Case]:
    for count, chosen in (
        (LINE[0], target.choose("float32 float64")),
        (math.prod(LARGE), target.choose("float32", "float64")),
    ):
        for dtype in chosen:
            for method, define in (("random", _uniform), ("standard_normal", _normal)):
                call = f"{_GENERATOR}.{method}({count}, xp.{dtype})"
                yield Case("random", call, {}, partial(_judge, define, count, dtype))
    call = f"{_GENERATOR}.integers({_BELOW}, size={LINE[0]})"
    yield Case("random", call, {}, partial(_judge, _integers, LINE[0], dtypes.int64))


def _judge(
    define: Callable[[HostArray], tuple[Any, Any]],
    count: int,
    dtype: DType,
    call: str,
    hosts: Hosts,
    found: HostArray,
) -> Iterator[Comparison]:
    words = _philox(blocks=count * dtype.itemsize // 16 + 1).view(f"<u{dtype.itemsize}")
    expected, allowed = np.broadcast_arrays(*define(words))
    yield Comparison("the result", found, expected[:count], allowed[:count], dtype)


def _philox(blocks: int) -> HostArray:
    """The 32-bit words of the seed's first draw."""
    key, number = np.random.SeedSequence(_SEED).generate_state(4).reshape(2, 2, 1)
    counter = np.zeros((4, blocks), np.uint32)
    counter[:2], counter[2] = number, np.arange(blocks)
    for _ in range(_ROUNDS):
        products = (counter[::2] * _MULTIPLIERS)[::-1]
        counter[::2] = (products >> 32) ^ counter[1::2] ^ key
        counter[1::2] = products
        key = key + _KEY_STEPS
    return counter.T.ravel()


def _uniform(words: HostArray) -> tuple[Any, Any]:
    spare = 8 if words.itemsize == 4 else 11
    return np.ldexp((words >> spare).astype(np.float64), spare - 8 * words.itemsize), 0


def _normal(words: HostArray) -> tuple[Any, Any]:
    dtype = np.dtype(f"f{words.itemsize}")
    spare = 1 if words.itemsize == 4 else 11
    fraction = np.ldexp((words[::2] >> spare | 1).astype(dtype), spare - 8 * words.itemsize)
    fraction = np.minimum(fraction, 1 - epsilon(dtype) / 2).astype(np.float64)
    radius, angle = np.sqrt(-2 * np.log(fraction)), 2 * math.pi * _uniform(words[1::2])[0]
    pairs = np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=1)
    return pairs.ravel(), _NORMAL_EPSILONS * epsilon(dtype) * np.repeat(radius, 2)


def _integers(words: HostArray) -> tuple[Any, Any]:
    return np.array([word * _BELOW >> 64 for word in words.tolist()]), 0
