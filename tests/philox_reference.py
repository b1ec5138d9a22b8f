"""Philox4x32-10 and the values of docs/random.md, written plainly for the tests to compare with."""

import numpy as np

from arrayarm._api import primitives
from arrayarm._api.arguments import as_shape
from arrayarm.random import Generator, Philox4x32

# The "philox4x32 10" lines of tests/kat_vectors in D. E. Shaw Research's Random123.
KNOWN_ANSWERS = [
    tuple([int(word, 16) for word in words.split()] for words in line)
    for line in (
        ("0 0 0 0", "0 0", "6627e8d5 e169c58d bc57ac4c 9b00dbd8"),
        ("ffffffff " * 4, "ffffffff " * 2, "408f276d 41c83b0e a20bc7c6 6d5451fd"),
        (
            "243f6a88 85a308d3 13198a2e 03707344",
            "a4093822 299f31d0",
            "d16cfe09 94fdcceb 5001e420 24126ea1",
        ),
    )
]
KEY, NUMBER = 0x0123456789ABCDEF, 0xFEDCBA9876543210
KINDS = [
    ("bits", "uint64"),
    *((kind, dtype) for kind in ("uniform", "exponential", "normal") for dtype in ("f4", "f8")),
]
KINDS = [(kind, np.dtype(dtype)) for kind, dtype in KINDS]
_LOW = 2**32 - 1


def philox(counter, key):
    """The four words of each block, along a last axis."""
    a, b, c, d = np.broadcast_arrays(*(np.asarray(word, "uint64") for word in counter))
    for turn in range(10):
        first, second = a * 0xD2511F53, c * 0xCD9E8D57
        a = (second >> 32) ^ b ^ (key[0] + turn * 0x9E3779B9 & _LOW)
        c = (first >> 32) ^ d ^ (key[1] + turn * 0xBB67AE85 & _LOW)
        b, d = second & _LOW, first & _LOW
    return np.stack([a, b, c, d], axis=-1).astype("uint32")


def _bits(positions, size, key, number):
    blocks, lanes = np.divmod(positions, 16 // size)
    counter = number & _LOW, number >> 32, blocks & _LOW, blocks >> 32 & _LOW
    words = philox(counter, (key & _LOW, key >> 32)).view(f"u{size}")
    return words[np.arange(positions.size), lanes]


def _uniform(bits):
    digits = 24 if bits.itemsize == 4 else 53
    return (bits >> (8 * bits.itemsize - digits)) * 2.0**-digits


def _exponential(bits):
    if bits.itemsize == 8:
        return -np.log((bits >> 11 | 1) * 2.0**-53)
    return -np.log(np.minimum((bits >> 1 | 1).astype("f4").astype("f8") * 2.0**-31, 1 - 2.0**-24))


def expected(kind, dtype, count, first=0, key=KEY, number=NUMBER):
    positions = first + np.arange(count)
    if kind == "normal":
        pair = [_bits(at, dtype.itemsize, key, number) for at in (positions & ~1, positions | 1)]
        radius, angle = np.sqrt(2 * _exponential(pair[0])), 2 * np.pi * _uniform(pair[1])
        return radius * np.where(positions & 1, np.sin(angle), np.cos(angle))
    bits = _bits(positions, dtype.itemsize, key, number)
    return bits if kind == "bits" else _uniform(bits) if kind == "uniform" else _exponential(bits)


def assert_matches(kind, got, wanted):
    if kind in ("bits", "uniform"):
        np.testing.assert_array_equal(got, wanted)
        return
    # The reference rounds its angle, which moves a normal value by up to 4 ulps of the radius.
    slack = 32 * np.finfo("f8").eps if kind == "normal" else 0
    np.testing.assert_allclose(got, wanted, rtol=8 * np.finfo(got.dtype).eps, atol=slack)


def stream_at(key=KEY, number=NUMBER):
    stream = Philox4x32(0)
    stream.state = {"bit_generator": "Philox4x32", "state": {"key": key, "draw": number}}
    return stream


def generator_at(device):
    return Generator(stream_at(), device)


def draw(device, kind, dtype, size, first=0, key=KEY, number=NUMBER):
    sampler = primitives.sampler(device, f"random_{kind}", dtype, as_shape)
    return sampler.draw(stream_at(key, number), size, first)


def block_of(device, counter, key):
    """The device's words for any counter. Its high half is a block's number, which has a sign."""
    (number, block), (whole_key,) = (np.array(x, "uint32").view("int64") for x in (counter, key))
    state = int(whole_key) % 2**64, int(number) % 2**64
    bits = draw(device, "bits", np.dtype("uint64"), 2, 2 * int(block), *state)
    return np.from_dlpack(bits, device="cpu").view("uint32").tolist()


VIEWS = {
    "whole": lambda x: x,
    "inner": lambda x: x[1:-1, 3:-2],
    "transposed": lambda x: x.T,
    "reversed": lambda x: x[::-1, ::-1],
    "stepped": lambda x: x[::2, 1::3],
    "column": lambda x: x[:, 5],
    "few columns": lambda x: x[:, 2:5],
    "row": lambda x: x[7],
}
