"""Runs programs on the cpu's kernels as one expression each, over NumPy arrays where they lie."""

import contextlib

import numpy as np

import arrayarm as xp
from arrayarm._api import primitives
from arrayarm._api.devices import CPU
from arrayarm._core.operations import OPS
from arrayarm._neon import library


def over(host):
    """Our array over the memory of `host`, at any size."""
    return xp.asarray(host, device="cpu", copy=False)


@contextlib.contextmanager
def changed(owner, **settings):
    before = {name: getattr(owner, name) for name in settings}
    try:
        for name, value in settings.items():
            setattr(owner, name, value)
        yield
    finally:
        for name, value in before.items():
            setattr(owner, name, value)


def kernel_thresholds(**settings):
    return changed(library.load().lib.aa_thresholds, **settings)


def fusing_everything():
    return changed(CPU._backend, fusion_threshold=1, recomputes_from=1)


def own_copy(host):
    """An array in the layout of `host` that NumPy does not hold, so that work on it can wait."""
    reaches = [(n - 1) * stride for n, stride in zip(host.shape, host.strides, strict=True)]
    low, high = sum(min(r, 0) for r in reaches), sum(max(r, 0) for r in reaches)
    memory = np.empty((high - low) // host.itemsize + 1, host.dtype)
    copy = np.ndarray(host.shape, host.dtype, memory, -low, host.strides)
    copy[...] = host
    return over(copy)


def pending(program):
    """The program's value. Under `fusing_everything` it is one pending expression."""
    values = []
    for name, dtype, args in program.steps:
        if name == "input":
            value = own_copy(program.inputs[args[0]])
        elif name == "constant":
            value = xp.asarray(program.constants[args[0]], device="cpu")
        elif name == "cast":
            value = xp.astype(values[args[0]], dtype, copy=False)
        else:
            operands = [values[arg] for arg in args]
            value = primitives.apply(CPU, OPS[name], operands, operands[-1].dtype, program.shape)
        values.append(value)
    result = values[-1]
    return result if result.shape == program.shape else xp.broadcast_to(result, program.shape)
