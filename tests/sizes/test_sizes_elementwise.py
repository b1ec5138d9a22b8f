"""Elementwise functions, operators and casts give one answer at every size and on every device.

A short block of operands is checked against NumPy. Repeated up to each size, it must then give
the block's own results again.
"""

import functools
import itertools
import operator
from collections.abc import Callable
from typing import NamedTuple

import draws
import elementwise_answers as answers
import numpy as np
import pytest
import thresholds
from draws import LAYOUTS, assert_same, fetch, lay_out, noting

import arrayarm as xp
from arrayarm._core.operations import OPS

pytestmark = pytest.mark.native

ARITHMETIC = {
    **{"add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide", "pow": "pow"},
    **{"floordiv": "floor_divide", "mod": "remainder", "and": "bitwise_and", "or": "bitwise_or"},
    **{"xor": "bitwise_xor", "lshift": "bitwise_left_shift", "rshift": "bitwise_right_shift"},
}
OPERATORS = {
    **ARITHMETIC,
    **{"abs": "abs", "neg": "negative", "pos": "positive", "invert": "bitwise_invert"},
    **{"eq": "equal", "ne": "not_equal", "lt": "less", "le": "less_equal"},
    **{"gt": "greater", "ge": "greater_equal"},
}
COVERED = {f"special.{name}" if op.special else name for name, op in OPS.items()}
COVERED |= {"astype", *(f"__{name}__" for name in OPERATORS)}
COVERED |= {f"__{side}{name}__" for name in ARITHMETIC for side in "ri"}
# The cpu's own inexact functions. Its others are NumPy's loops, which may round by layout.
OWN_ON_CPU = ("log", "exp", "log1p", "hypot", "sin", "cos", "erf", "expm1", "tanh", "expit")
OWN_ON_CPU += ("tan", "atan", "atan2", "asin", "acos", "sinh", "cosh", "log2", "log10", "pow")
OWN_ON_CPU += ("asinh", "acosh", "atanh", "logaddexp")
SCALARS = {"b": [True], "i": [3], "u": [3], "f": [0.5, 2.0, -1.0, -0.0], "c": [2.0]}
KINDS = ["b", "iu", "f", "c"]
# Those that between them reach every call of a family.
COVERING_KINDS = {"functions": KINDS, "operators": ["iu", "f"], "casts": ["f"], "special": ["f"]}
# One program holds this many operations, and as many masks as it takes to choose among them.
MASKS = 4


class Call(NamedTuple):
    label: str
    name: str
    """Of the operation, or "astype"."""
    function: Callable
    operands: tuple
    """Each is the name of one of the block's arrays, or else is passed as it is."""

    def __call__(self, arrays):
        return self.function(*self.arguments(arrays))

    def arguments(self, arrays):
        return [arrays[key] if isinstance(key, str) else key for key in self.operands]

    @property
    def cost(self):
        return OPS[self.name].cost if self.name in OPS else 1


def operand_names(name, dtype):
    if name == "where":
        return ("condition", "x", "y")
    if name == "pow" and dtype.kind in "iu":  # a negative exponent is an error
        return ("x", "count")
    return ("x", "y", "z")[: OPS[name].arity]


def takes(name, dtype):
    return dtype.kind in OPS[name].kinds


def functions(dtype, device, special=False):
    namespace = xp.special if special else xp
    return [
        Call(name, name, getattr(namespace, name), operand_names(name, dtype))
        for name, op in OPS.items()
        if op.special == special and takes(name, dtype)
    ]


def operators(dtype, device):
    calls = []
    for slot, name in OPERATORS.items():
        if takes(name, dtype):
            names = operand_names(name, dtype)
            forms = [names]
            if slot in ARITHMETIC:
                scalars = SCALARS[dtype.kind]
                if slot != "pow":  # only powers have ways of their own for some scalars
                    scalars = [draws.choose(scalars, slot)]
                forms += [*((names[0], scalar) for scalar in scalars), (scalars[0], names[1])]
            function = getattr(operator, f"__{slot}__")
            calls += [Call(f"{slot}{form}", name, function, form) for form in forms]
    return calls


def casts(dtype, device):
    targets = xp.__array_namespace_info__().dtypes(device=device).values()
    return [
        Call(f"astype({target})", "astype", xp.astype, ("x", target))
        for target in targets
        if dtype.kind != "c" or target.kind in "bc"
    ]


FAMILIES = {
    "functions": functions,
    "operators": operators,
    "casts": casts,
    "special": functools.partial(functions, special=True),
}


def make_block(dtype, special=False):
    """Awkward values against one another, then ordinary ones."""
    rng = draws.generator("block", dtype)
    if special:  # within the range where their bounds are stated
        edges = np.array([np.nan, -np.inf, -1, 0, 0.25, 1, 2, 4, np.inf], dtype)
        x, y, z = (grid.ravel() for grid in np.meshgrid(edges, edges, edges))
        others = rng.uniform(0.1, 1, (3, 100)).astype(dtype)
    else:
        edges = draws.awkward(dtype)
        x, y = (grid.ravel() for grid in np.meshgrid(edges, edges))
        if dtype.kind == "c":  # all pairs would be longer than the shorter thresholds
            x, y = np.tile(edges, 4), rng.permutation(np.tile(edges, 4))
        z = rng.permutation(x)
        others = draws.ordinary(rng, (3, 101 - len(x) % 2), dtype)
    x, y, z = np.concatenate([[x, y, z], others], axis=1)[
        :, rng.permutation(len(x) + len(others.T))
    ]
    block = {"x": x, "y": y, "z": z, "condition": rng.random(len(x)) < 0.5}
    if dtype.kind in "iu":
        block["count"] = np.maximum(y, 0)
    return block


def place(block, size, device, layout):
    return {key: lay_out(np.resize(host, size), device, layout) for key, host in block.items()}


def check_against_numpy(call, actual, hosts):
    arguments = call.arguments(hosts)
    if call.name == "astype":
        assert_same(actual, answers.cast(*arguments), arguments[:1])
        return
    dtype = hosts["x"].dtype
    arrays = [
        x if isinstance(x, np.ndarray) else np.full(actual.shape, x, dtype) for x in arguments
    ]
    answers.check(call.name, actual, arrays)


def check_against_block(call, actual, expected, block, positions, device):
    """`expected` has the block's results, and `positions()` each element's place in the block."""
    dtype = block["x"].dtype
    is_ours = device != "cpu" or (dtype.kind == "f" and call.name in OWN_ON_CPU)
    if actual.tobytes() == expected.tobytes() and actual.dtype == expected.dtype:
        return
    hosts = {key: host[positions()] for key, host in block.items()}
    if is_ours or answers.is_exact(call.name, dtype):
        assert_same(actual, expected, [hosts[k] for k in call.operands if isinstance(k, str)])
    else:
        moved = draws.differs(actual, expected)
        hosts = {key: host[moved] for key, host in hosts.items()}
        check_against_numpy(call, actual[moved], hosts)


def block_results(calls, block, device):
    arrays = place(block, len(block["x"]), device, "row-major")
    return {call.label: fetch(call(arrays), device) for call in calls}


def cases(family, kinds, device):
    for dtype in draws.dtypes(device, kinds):
        calls, block = FAMILIES[family](dtype, device), make_block(dtype, family == "special")
        yield dtype, calls, block, block_results(calls, block, device)


def large_cases(family, device):
    is_brief = family == "special" or draws.is_frugal(device)
    for kinds in COVERING_KINDS[family] if is_brief else KINDS:
        yield from cases(family, kinds, device)


every_family = pytest.mark.parametrize(
    ("family", "kinds"),
    [
        *itertools.product(["functions", "operators", "casts"], KINDS),
        ("special", "f"),
    ],
)


@every_family
def test_the_block_against_numpy(device, family, kinds):
    for dtype, calls, block, results in cases(family, kinds, device):
        for call in calls:
            with noting(call.label, dtype):
                check_against_numpy(call, results[call.label], block)


@every_family
def test_single_values(device, family, kinds):
    for dtype, calls, block, results in cases(family, kinds, device):
        count = 8 if device != "cpu" else len(block["x"]) if draws.SWEEP else 150
        for shape in [(), (1,)]:
            singles = [
                {k: xp.asarray(host[i].reshape(shape), device=device) for k, host in block.items()}
                for i in range(min(count, len(block["x"])))
            ]
            first = functools.partial(np.arange, len(singles))
            for call in calls:
                with noting(call.label, dtype, shape):
                    actual = np.array([fetch(call(arrays), device) for arrays in singles])
                    assert actual.shape[1:] == shape
                    expected = results[call.label][first()]
                    check_against_block(call, actual.ravel(), expected, block, first, device)


def positions_in(block, size):
    return lambda: np.arange(size) % len(block["x"])


@pytest.mark.parametrize("family", FAMILIES)
def test_one_operation_at_a_time(device, family):
    """The sizes at which each would need a compilation are left to the next test."""
    for dtype, calls, block, results in large_cases(family, device):
        placed = functools.cache(functools.partial(place, block, device=device))
        for call in calls:
            for size in thresholds.sides(thresholds.of_operations(device, call.cost)):
                if size >= thresholds.compiles_from(device):
                    continue
                strided = draws.choose(LAYOUTS[1:4], call.label, size)
                for layout in ["row-major", strided] if device == "cpu" else [strided]:
                    with noting(call.label, dtype, size, layout):
                        actual = fetch(call(placed(size, layout=layout)), device)
                        expected = np.resize(results[call.label], size)
                        positions = positions_in(block, size)
                        check_against_block(call, actual, expected, block, positions, device)


def programs(calls, results):
    """Calls that can share a program, and a dtype that holds all of their results."""
    groups = {}
    for call in calls:
        carrier = results[call.label].dtype
        if call.name == "astype":
            carrier = np.dtype("int64") if carrier.kind in "biu" else carrier
        # Only programs without costly steps load several elements at once.
        groups.setdefault((carrier, call.cost > 4), []).append(call)
    for (carrier, _), group in groups.items():
        for start in range(0, len(group), 2**MASKS):
            yield carrier, group[start : start + 2**MASKS]


def select(calls, arrays, masks, carrier):
    """The result of call k wherever the masks spell k in binary."""
    if len(calls) == 1:
        return xp.astype(calls[0](arrays), carrier, copy=False)
    odd, even = (select(calls[start::2], arrays, masks[1:], carrier) for start in (1, 0))
    return xp.where(masks[0], odd, even)


@pytest.mark.parametrize("family", FAMILIES)
def test_many_operations_in_one_program(device, family, own_kernels):
    for dtype, calls, block, results in large_cases(family, device):
        period = len(block["x"])
        limits = thresholds.of_fusion(device)
        beyond = [] if draws.is_frugal(device) else [thresholds.ragged(limits)]
        for size in thresholds.sides(limits) + beyond:
            if device != "cpu" and size < thresholds.compiles_from(device):
                continue  # the previous test's
            for number, (carrier, group) in enumerate(programs(calls, results)):
                layout = draws.choose(LAYOUTS[:4], family, dtype, size, number)
                turn = np.arange(size) // period % len(group)
                masks = [xp.asarray(turn >> bit & 1 == 1, device=device) for bit in range(MASKS)]
                arrays = place(block, size, device, layout)
                merged = fetch(select(group, arrays, masks, carrier), device)
                for k, call in enumerate(group):
                    with noting(call.label, dtype, size, layout):
                        (mine,) = np.nonzero(turn == k)
                        expected = results[call.label][mine % period]
                        actual = merged[mine].astype(expected.dtype)
                        positions = functools.partial(np.remainder, mine, period)
                        check_against_block(call, actual, expected, block, positions, device)


@pytest.mark.parametrize("slot", ARITHMETIC)
def test_in_place_operators(device, slot, own_kernels):
    name, update = ARITHMETIC[slot], getattr(operator, f"i{slot}")
    options = [dtype for dtype in draws.of_each_kind(device, "ifc") if takes(name, dtype)]
    for dtype in [draws.choose(options, slot)] if draws.is_frugal(device) else options:
        block = make_block(dtype)
        keys = operand_names(name, dtype)
        call = Call(slot, name, getattr(xp, name), keys)
        (results,) = block_results([call], block, device).values()
        for size in thresholds.sides(thresholds.of_operations(device, call.cost)):
            layout = draws.choose(LAYOUTS[:4], slot, size)
            with noting(slot, dtype, size, layout):
                x, y = (lay_out(np.resize(block[key], size), device, layout) for key in keys)
                before = x[...]
                assert update(x, y) is x
                actual, expected = fetch(before, device), np.resize(results, size)
                positions = positions_in(block, size)
                check_against_block(call, actual, expected, block, positions, device)


def test_the_sign_of_a_complex_number_of_any_magnitude():
    for dtype in (xp.complex64, xp.complex128):
        info = np.finfo(dtype)
        parts = np.array([info.max, 1, info.smallest_subnormal], info.dtype)
        x = draws.join(parts, -parts)
        with noting(dtype):
            answers.check("sign", fetch(xp.sign(xp.asarray(x, device="cpu")), "cpu"), [x])


def test_a_negative_exponent_is_an_error(device):
    for dtype in draws.dtypes(device, "i"):
        for size in thresholds.sides(thresholds.of_operations(device, OPS["pow"].cost)):
            host = np.ones(size, dtype)
            host[-1] = -1
            exponents = xp.asarray(host, device=device)
            with noting(dtype, size), pytest.raises(ValueError, match="negative"):
                exponents**exponents


def test_operands_of_two_dtypes(device):
    known = list(xp.__array_namespace_info__().dtypes(device=device).values())
    pairs = [(a, b) for a, b in itertools.permutations(known, 2) if np.result_type(a, b) in known]
    order = draws.generator("pairs").permutation(len(pairs))
    count = (len(pairs) if draws.SWEEP else 30) if device == "cpu" else 20 if draws.SWEEP else 2
    for pair in (pairs[i] for i in order[:count]):
        for size in thresholds.sides(thresholds.of_operations(device)):
            a, b = (draws.mixed(draws.generator(dtype, size), size, dtype) for dtype in pair)
            x, y = (lay_out(host, device, "row-major") for host in (a, b))
            with noting(pair, size):
                actual = fetch(xp.where(x != y, x + y, y), device)
                assert_same(actual, np.where(a != b, a + b, b), (a, b))


def test_results_too_large_for_the_caches():
    for dtype in draws.dtypes("cpu", "f"):
        block = make_block(dtype)
        for size in thresholds.sides(thresholds.of_streaming(dtype)):
            x = xp.asarray(np.resize(block["x"], size), device="cpu")
            with noting(dtype, size):
                assert_same(fetch(x * x, "cpu"), np.resize(block["x"] * block["x"], size))


def test_a_shared_operand_is_read_at_the_call():
    for size in thresholds.sides(thresholds.of_snapshots()):
        host = draws.mixed(draws.generator(size), size, xp.float32)
        with noting(size):
            expected = host + np.ones((2, size), host.dtype)
            result = xp.asarray(host, device="cpu") + xp.ones(
                (2, size), dtype=xp.float32, device="cpu"
            )
            host[...] = 0
            assert_same(fetch(result, "cpu"), expected)
