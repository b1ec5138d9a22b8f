"""Translates a program's steps for the C interpreter, and gives each a buffer."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._core.dtypes import CODES, DType
from .._core.protocol import Step
from . import library

CACHE_LINE = 64
CONSTANT_BYTES = 8


class Form(NamedTuple):
    """How the interpreter computes an operation: as `name`, on these of its operands."""

    name: str
    operands: tuple[int, ...] = (0, 1, 2)


def _native(names: str) -> dict[str, Form]:
    return {name: Form(name) for name in names.split()}


_IDENTITY = Form("cast")
_ANY_REAL = {
    **_native("cast where equal not_equal less less_equal"),
    "greater": Form("less", (1, 0)),
    "greater_equal": Form("less_equal", (1, 0)),
}
_NUMBER = {
    **_ANY_REAL,
    **_native("add subtract multiply negative abs sign maximum minimum"),
    **dict.fromkeys(("positive", "conj"), _IDENTITY),
    "square": Form("multiply", (0, 0)),
}
_FLOAT = {
    **_NUMBER,
    **_native("divide reciprocal copysign isnan isinf isfinite signbit round floor ceil trunc"),
    **_native("sqrt hypot exp expm1 log log1p tanh sin cos expit erf"),
}
_SIGNED = {
    **_NUMBER,
    **_native("bitwise_and bitwise_or bitwise_xor bitwise_invert"),
    **_native("bitwise_left_shift bitwise_right_shift"),
    **dict.fromkeys(("round", "floor", "ceil", "trunc"), _IDENTITY),
}
_BOOL = {
    **_ANY_REAL,
    **dict.fromkeys(("logical_and", "bitwise_and", "multiply", "minimum"), Form("bitwise_and")),
    **dict.fromkeys(("logical_or", "bitwise_or", "add", "maximum"), Form("bitwise_or")),
    **dict.fromkeys(("logical_xor", "bitwise_xor"), Form("not_equal")),
    **dict.fromkeys(("logical_not", "bitwise_invert"), Form("bitwise_invert")),
    **dict.fromkeys(("abs", "floor", "ceil", "trunc"), _IDENTITY),
}
# By NumPy's letter for the kind of the operands.
FORMS = {"b": _BOOL, "i": _SIGNED, "u": {**_SIGNED, "abs": _IDENTITY}, "f": _FLOAT, "c": {}}

_LEAVES = ("input", "constant")


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def with_casts(steps: tuple[Step, ...], *dtypes: DType) -> tuple[Step, ...]:
    """The steps, with their value cast to each of `dtypes` in turn."""
    for dtype in dtypes:
        if dtype != steps[-1].dtype or steps[-1].op == "constant":
            steps = (*steps, Step("cast", dtype, (len(steps) - 1,)))
    return steps


@functools.lru_cache(256)
def _owners(steps: tuple[Step, ...], uniform: frozenset[int] = frozenset()) -> tuple[int, ...]:
    """For each step, the first that used its buffer. Reuse keeps a tile within the L1 cache.

    Inputs keep their buffers, since the next tile may want the same values.
    """
    last_reads = {a: i for i, step in enumerate(steps) if step.op not in _LEAVES for a in step.args}
    owners = list(range(len(steps)))
    free: dict[int, list[int]] = {}
    for i, step in enumerate(steps):
        if step.op in _LEAVES or i in uniform:
            continue
        for arg in dict.fromkeys(step.args):
            if last_reads[arg] == i and steps[arg].op not in _LEAVES and arg not in uniform:
                free.setdefault(steps[arg].dtype.itemsize, []).append(owners[arg])
        if spare := free.get(step.dtype.itemsize):
            owners[i] = spare.pop()
    return tuple(owners)


def bytes_per_element(steps: tuple[Step, ...]) -> int:
    """How much of the cache each element of a tile takes."""
    return sum(steps[i].dtype.itemsize for i in set(_owners(steps)) if steps[i].op != "constant")


def write_steps(
    plan: Any, steps: tuple[Step, ...], accesses: dict[int, int], elements: int
) -> None:
    """Fill in a `struct aa_plan`'s steps, given each input's access and the size of a tile."""
    lib = library.load().lib
    last = len(steps) - 1
    modes: list[int] = []
    for i, step in enumerate(steps):
        if step.op == "input":
            mode = accesses[step.args[0]]
        elif step.op == "constant" or all(modes[arg] == lib.AA_UNIFORM for arg in step.args):
            mode = lib.AA_UNIFORM
        else:
            mode = lib.AA_BUFFERED
        modes.append(lib.AA_BUFFERED if i == last and mode == lib.AA_UNIFORM else mode)

    owners = _owners(steps, frozenset(i for i, mode in enumerate(modes) if mode == lib.AA_UNIFORM))
    buffers: dict[int, int] = {}
    used = 0
    for i, step in enumerate(steps):
        if owners[i] == i:
            count = round_up(elements if modes[i] == lib.AA_BUFFERED else 1, lib.AA_GROUP)
            buffers[i] = used
            used += round_up(count * step.dtype.itemsize, CACHE_LINE)
        name, operand, args = step.op, step.dtype, list(step.args)
        if name == "constant":
            args = [CONSTANT_BYTES * args[0]]
        elif name != "input":
            operand = steps[args[-1]].dtype
            name, order = FORMS[operand.kind][name]
            args = [args[k] for k in order if k < len(args)]
        plan.steps[i] = {
            "operation": getattr(lib, f"AA_OP_{name.upper()}"),
            "operand_dtype": CODES[operand],
            "dtype": CODES[step.dtype],
            "args": (args * 3)[:3],
            "access": modes[i],
            "buffer": buffers[owners[i]],
        }
    plan.step_count = len(steps)
    plan.buffer_bytes = used


def pack_constants(constants: Sequence[np.generic]) -> bytes:
    return b"".join([bytes(value.data).ljust(CONSTANT_BYTES) for value in constants])
