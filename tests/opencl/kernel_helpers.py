"""Helpers for tests that call the elementwise and reduction kernels beneath the namespace."""

import copy
import dataclasses

import numpy as np

from arrayarm._cl import elementwise
from arrayarm._core.dtypes import real_of
from arrayarm._core.operations import OPS
from arrayarm._core.protocol import Program, Step
from arrayarm._core.view import View


def runtime_of(device, **info):
    """The device's runtime, described otherwise. It shares programs and memory, but no plans."""
    rt = copy.copy(device._backend.runtime)
    rt.info = dataclasses.replace(rt.info, **info)
    return rt


def mirror(rt, host):
    """A device array with the offset and strides of `host`, which may be a view of another."""
    base = host if host.base is None else host.base
    offset = (host.ctypes.data - base.ctypes.data) // host.itemsize
    strides = tuple(stride // host.itemsize for stride in host.strides)
    return View(rt.upload(base).buffer, host.dtype, host.shape, strides, offset)


def result_dtype(name, dtype):
    return {"same": dtype, "bool": np.dtype(bool), "real": real_of(dtype)}[OPS[name].result]


def apply(rt, name, *hosts):
    """One operation on host arrays or scalars, computed in the dtype of the last."""
    operands = [rt.upload(x) if isinstance(x, np.ndarray) else x for x in hosts]
    dtype, shape = hosts[-1].dtype, np.broadcast_shapes(*(x.shape for x in hosts))
    result = elementwise.apply(rt, OPS[name], operands, dtype, result_dtype(name, dtype), shape)
    return rt.download(result)


def program(tree):
    """The program of a tree of tuples (operation, *operands) over device arrays and scalars."""
    steps, inputs, constants = [], [], []

    def visit(node):
        if isinstance(node, tuple):
            name, *operands = node
            args = tuple(map(visit, operands))
            if name in OPS:
                steps.append(Step(name, result_dtype(name, steps[args[-1]].dtype), args))
            else:
                steps.append(Step("cast", np.dtype(name), args))
        else:
            kind, leaves = ("input", inputs) if isinstance(node, View) else ("constant", constants)
            steps.append(Step(kind, node.dtype, (len(leaves),)))
            leaves.append(node)
        return len(steps) - 1

    visit(tree)
    return Program(tuple(steps), inputs, constants, np.broadcast_shapes(*(x.shape for x in inputs)))


def assert_identical(got, want):
    """Equal, with NaNs in the same places and zeros of the same sign."""
    np.testing.assert_array_equal(got, want, strict=True)
    if got.dtype.kind in "fc":
        for ours, theirs in ((got.real, want.real), (got.imag, want.imag)):
            zero = theirs == 0
            np.testing.assert_array_equal(np.signbit(ours[zero]), np.signbit(theirs[zero]))
