"""A call gives what the rules give, whichever calls came before it."""

import itertools
import math
import operator

import numpy as np
import pytest
from core_helpers import to_numpy

import arrayarm as xp
from arrayarm._core import dispatch

NUMBERS = [1, 1.0, True, 0.0, -0.0, 0, False, 2, 2.0, -1, 2.5, 300, 2**63, 2**70, math.nan, 1j]
NUMBERS += [np.float32(2), np.float64(2), np.int64(300), np.int64(1), np.uint8(3), np.True_]
SEQUENCES = [[], [1, 2], [2, 3], [1.5, 2], [True], [[]], [[1], [2]], [[1], 2], (), (1, 2), [2**63]]
SHAPES = [3, 0, -1, True, 3.0, (), (3,), (2, 3), (3, 2), (-1,), (0, 2), (2.0,), [6], [1, 6], None]
AXES = [None, 0, 1, -1, 2, True, 1.0, (), (0,), (0, 1), (1, 0), (0, 0), [0], [1]]


def outcome(call, arguments):
    try:
        result = call(*arguments)
    except (TypeError, ValueError, IndexError, OverflowError, MemoryError) as error:
        return type(error), str(error)
    # repr tells the zeros apart, and makes NaN equal to itself.
    return result.dtype, result.shape, result.device, repr(result.tolist())


def check_in_any_order(call, *choices):
    cases, expected = list(itertools.product(*choices)), []
    for case in cases:
        dispatch.forget()
        expected.append(outcome(call, case))
    # Each order lets other cases be the first of their signature.
    forward = list(range(len(cases)))
    for order in (forward, forward[::-1], np.random.default_rng(0).permutation(forward)):
        dispatch.forget()
        for n in [*order, *order]:
            assert outcome(call, cases[n]) == expected[n], cases[n]


def arrays(device, dtypes=("float32", "int8")):
    found = []
    for dtype in dtypes:
        m = xp.asarray(np.array([[1, 0, 3], [4, 5, 2]], dtype), device=device)
        found += [m, m.T, m[:, ::-1], m[:1], m[:0], m[0], m[:, 0], m[0, :1], m[0, :0], m[1, 1]]
    return found


def updated(update):
    return lambda x, value: update(xp.asarray(x, copy=True), value)


def assigned(key):
    def assign(x, value):
        x[key] = value
        return x

    return updated(assign)


BINARY = {
    "mul": operator.mul,
    "rsub": lambda x, y: y - x,
    "pow": operator.pow,
    "lt": operator.lt,
    "eq": operator.eq,
    "logical_and": xp.logical_and,
    "where": lambda x, y: xp.where(x, x, y),
    "clip": lambda x, y: xp.clip(x, 0, y),
    "iadd": updated(operator.iadd),
    "assign": assigned(...),
    "assign_element": assigned(0),
    "full_like": xp.full_like,
}


@pytest.mark.parametrize("name", BINARY)
def test_numbers_of_every_type_and_range(name):
    dtypes = ("bool", "uint8", "int64", "uint64", "float32", "complex128")
    vectors = [xp.asarray(np.array([0, 1, 3], dtype), device="cpu") for dtype in dtypes]
    check_in_any_order(BINARY[name], vectors, NUMBERS)


@pytest.mark.parametrize("name", ["mul", "iadd", "assign"])
def test_numbers_on_a_device(opencl, name):
    check_in_any_order(BINARY[name], arrays(opencl)[::10], NUMBERS[:14])


@pytest.mark.parametrize("call", [*BINARY.values(), operator.matmul, xp.vecdot, xp.searchsorted])
def test_arrays_of_every_shape_and_layout(call):
    check_in_any_order(call, arrays("cpu"), arrays("cpu"))


@pytest.mark.parametrize("call", [operator.add, operator.matmul, BINARY["iadd"], BINARY["assign"]])
def test_operands_on_either_device(opencl, call):
    operands = [xp.ones(3, dtype=xp.float32, device=device) for device in ("cpu", opencl)]
    check_in_any_order(call, operands, [*operands, np.ones(3, "float32")])


UNARY = "sum prod mean std max argmax any all count_nonzero cumulative_sum sort flip negative real"


@pytest.mark.parametrize("name", [*UNARY.split(), "asarray", "zeros_like", "concat", "stack"])
def test_operands_that_are_not_our_arrays(name):
    hosts = [np.ones(0), np.ones(2), np.ones((2, 2)), np.ones(2, ">f8"), np.ones(2, "int8")]
    check_in_any_order(getattr(xp, name), [*SEQUENCES, *NUMBERS, *hosts])


@pytest.mark.parametrize("name", ["sum", "max", "argmax", "var", "flip", "squeeze", "sort"])
def test_axes(name):
    check_in_any_order(
        lambda x, axis: getattr(xp, name)(x, axis=axis), arrays("cpu", ["float32"]), AXES
    )


def test_keywords_with_equal_values():
    keywords = [{"axis": 1}, {"keepdims": 1}, {"correction": 1}, {"axis": 1, "correction": 0}]
    keywords += [{"correction": 1, "axis": 0}, {"axis": 0, "correction": 1}, {"unknown": 1}]
    check_in_any_order(lambda x, given: xp.var(x, **given), arrays("cpu")[:2], keywords)


def test_shapes():
    check_in_any_order(xp.ones, SHAPES)
    check_in_any_order(xp.full, SHAPES, NUMBERS)
    check_in_any_order(
        lambda x, shape, copy: xp.reshape(x, shape, copy=copy),
        arrays("cpu")[:10],
        SHAPES,
        [None, True, False],
    )


@pytest.mark.parametrize("dtype", [None, "bool", "uint8", "int64", "float32"])
def test_values_for_a_dtype(dtype):
    dtype = dtype and getattr(xp, dtype)
    check_in_any_order(lambda value: xp.asarray(value, dtype=dtype), NUMBERS + SEQUENCES)
    check_in_any_order(lambda value: xp.full(2, value, dtype=dtype), NUMBERS)
    check_in_any_order(lambda *bounds: xp.arange(*bounds, dtype=dtype), NUMBERS[:11], NUMBERS[:11])


@pytest.mark.parametrize("join", [xp.concat, xp.stack])
def test_sequences_of_arrays(join):
    some = arrays("cpu")[::2]
    check_in_any_order(lambda a, b, axis: join([a, b], axis=axis), some, some, [0, -1])


OF_SEQUENCES = {
    "asarray": xp.asarray,
    "asarray with a dtype": lambda parts: xp.asarray(parts, dtype=xp.float32),
    "asarray with a device": lambda parts: xp.asarray(parts, device="cpu"),
    "asarray without a copy": lambda parts: xp.asarray(parts, copy=False),
    "astype": lambda parts: xp.astype(parts, xp.float32),
    "cumulative_sum": lambda parts: xp.cumulative_sum(parts, axis=0, include_initial=True),
    "sum": xp.sum,
}


@pytest.mark.parametrize("name", OF_SEQUENCES)
def test_a_list_of_arrays_as_one_operand(device, name):
    vectors = [xp.ones(2, dtype=dtype, device=device) for dtype in (xp.float32, xp.int64)]
    on_cpu = xp.ones(2, dtype=xp.float32, device="cpu")
    lists = [[x, x] for x in (on_cpu, *vectors, vectors[1][0])]
    check_in_any_order(OF_SEQUENCES[name], [*lists, [1.5, 2.5]])


def test_a_list_is_read_at_every_call(device):
    x, shape, axes = xp.ones((2, 3), device=device), [2, 3], [0, 1]
    for _ in range(4):
        shape.reverse()
        axes.reverse()
        assert xp.zeros(shape, device=device).shape == tuple(shape)
        assert xp.reshape(x, shape).shape == tuple(shape)
        assert xp.permute_dims(x, axes).shape == tuple(shape)
        assert xp.asarray(shape, device=device).tolist() == shape


def test_a_0d_array_is_read_at_every_call(device):
    n = xp.asarray(1, device=device)
    for length in range(2, 5):
        n += 1
        assert xp.arange(n).shape == xp.zeros(n).shape == (length,)
        assert xp.full(1, n).tolist() == xp.clip(xp.full(1, 9, device=device), 0, n).tolist()
        assert xp.full(1, n).tolist() == [length]


@pytest.mark.parametrize("write", [operator.iadd, lambda x, value: operator.setitem(x, 0, value)])
def test_a_read_only_target_is_refused_after_a_writable_one(device, write):
    x = xp.zeros(3, device=device)
    frozen = xp.broadcast_to(xp.zeros(3, device=device), (3,))
    for _ in range(3):
        write(x, 1.0)
        with pytest.raises(ValueError, match="read-only"):
            write(frozen, 1.0)
    assert not to_numpy(frozen).any()


def test_the_default_device_is_part_of_a_signature(opencl):
    for device in [xp.Device("cpu"), opencl] * 3:
        with xp.default_device(device):
            made = [xp.zeros(2), xp.arange(2), xp.asarray([1]), xp.full(2, 1), xp.add(1, 2)]
        assert {x.device for x in made} == {device}


def test_a_copy_is_made_only_when_asked_for():
    host = np.zeros(3)
    x = xp.asarray(host, device="cpu")
    for copy in [False, True] * 3:
        results = [xp.asarray(host, device="cpu", copy=copy), xp.asarray(x, copy=copy)]
        results += [xp.astype(x, x.dtype, copy=copy), xp.reshape(x, (3, 1), copy=copy)]
        assert [np.shares_memory(np.asarray(y), host) for y in results] == [not copy] * 4


def test_more_signatures_than_the_table_holds():
    assert [xp.arange(n, n + 1).item() for n in range(5000)] == list(range(5000))
