"""NumPy's `einsum`, as a sequence of matrix products."""

import itertools
import math
import re
import string
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from .. import linalg
from .._api import data_types, manipulation, statistical
from .._core import dtypes
from .._core.array import Array
from .operands import common_dtype, deliver, destination, operands
from .registry import POOLED_FROM, everywhere, require

_LETTERS = string.ascii_uppercase + string.ascii_lowercase
_TERM = re.compile(r"([A-Za-z]*)(\.\.\.)?([A-Za-z]*)")


class Term(NamedTuple):
    """An array with a label for each axis: a letter, or a number for an axis under "..."."""

    array: Array
    labels: list[str]

    def arranged(self, *groups: list[str]) -> Array:
        """The array with one axis for each group of labels."""
        order = [[self.labels.index(label) for label in group] for group in groups]
        shape = tuple(math.prod(self.array.shape[axis] for axis in axes) for axes in order)
        return manipulation.reshape(
            manipulation.permute_dims(self.array, tuple(itertools.chain(*order))), shape
        )


@everywhere(np.einsum, cpu_from=POOLED_FROM)
def einsum(
    *arguments: Any,
    out: Any = None,
    optimize: Any = False,
    dtype: Any = None,
    order: Any = "K",
    casting: Any = "safe",
) -> Array:
    """The pair of operands with the smallest product is always contracted first."""
    require(arguments and order in ("K", "C"), "no operands, or such an order")
    subscripts, *values = arguments if isinstance(arguments[0], str) else _with_letters(arguments)
    arrays = operands(*values)
    require(casting in ("no", "equiv", "safe", "same_kind", "unsafe"), f"casting={casting!r}")
    if dtype is None and out is not None:
        dtype = common_dtype(*arrays, destination(out))
    if dtype is not None:
        arrays = [x.astype(dtype, casting=casting, copy=False) for x in arrays]
    return deliver(_evaluate(subscripts, arrays), out, "unsafe" if optimize else casting)


def _with_letters(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """The usual arguments, from operands that are each followed by a list of their axes."""
    lists = arguments[1::2] + arguments[len(arguments) // 2 * 2 :]
    require(all(isinstance(each, list | tuple) for each in lists), "such subscripts")
    require(all(n is ... or n in range(52) for each in lists for n in each), "such subscripts")
    terms = ["".join("..." if n is ... else _LETTERS[n] for n in each) for each in lists]
    output = f"->{terms.pop()}" if len(arguments) % 2 else ""
    return ",".join(terms) + output, *arguments[: 2 * len(terms) : 2]


def _evaluate(subscripts: str, arrays: list[Array]) -> Array:
    inputs, output = _parse(subscripts, [array.ndim for array in arrays])
    dtype = data_types.result_type(*arrays)
    working = dtypes.int64 if dtype == dtypes.bool_ else dtype
    terms = [
        _take_diagonals(Term(data_types.astype(array, working, copy=False), labels))
        for array, labels in zip(arrays, inputs, strict=True)
    ]
    sizes = _sizes(terms)
    terms = [_drop_broadcast_axes(term, sizes) for term in terms]

    def needed(*used: int) -> set[str]:
        return set(output).union(*(t.labels for i, t in enumerate(terms) if i not in used))

    def result_size(pair: tuple[int, int]) -> int:
        labels = {*terms[pair[0]].labels, *terms[pair[1]].labels} & needed(*pair)
        return math.prod(sizes[label] for label in labels)

    terms = [_sum_others(term, needed(index)) for index, term in enumerate(terms)]
    while len(terms) > 1:
        i, j = min(itertools.combinations(range(len(terms)), 2), key=result_size)
        terms[i] = _contract(terms[i], terms[j], needed(i, j), sizes)
        del terms[j]
    return data_types.astype(terms[0].arranged(*([label] for label in output)), dtype, copy=False)


def _parse(subscripts: str, ranks: list[int]) -> tuple[list[list[str]], list[str]]:
    left, arrow, right = subscripts.replace(" ", "").partition("->")
    texts = left.split(",")
    if len(texts) != len(ranks):
        raise ValueError(f"{subscripts!r} names {len(texts)} operands, but got {len(ranks)}")
    inputs = []
    for text, rank in zip(texts, ranks, strict=True):
        labels = _labels(text, rank - len(text.replace("...", "")))
        if len(labels) != rank:
            raise ValueError(f"the subscripts {text!r} do not fit an operand with {rank} axes")
        inputs.append(labels)
    counts = Counter(itertools.chain(*inputs))
    unnamed = sum(label.isdigit() for label in counts)
    if not arrow:
        right = "..." + "".join(sorted(k for k, n in counts.items() if n == 1 and k.isalpha()))
    output = _labels(right, unnamed)
    if unnamed and "..." not in right:
        raise ValueError(f"the output of {subscripts!r} needs '...' for the unnamed axes")
    if len(set(output)) != len(output) or not counts.keys() >= set(output):
        raise ValueError(f"the output of {subscripts!r} must use labels of the inputs, once each")
    return inputs, output


def _labels(text: str, unnamed: int) -> list[str]:
    match = _TERM.fullmatch(text)
    if match is None:
        raise ValueError(f"subscripts are letters and at most one '...', not {text!r}")
    # Numbered from the right, which is how shapes broadcast.
    middle = map(str, reversed(range(unnamed))) if match[2] else ()
    return [*match[1], *middle, *match[3]]


def _take_diagonals(term: Term) -> Term:
    array, labels = term
    for label, count in Counter(labels).items():
        for _ in range(count - 1):
            first, second = [axis for axis, other in enumerate(labels) if other == label][:2]
            if array.shape[first] != array.shape[second]:
                raise ValueError(f"the axes labelled {label!r} differ in length: {array.shape}")
            array = linalg.diagonal(manipulation.moveaxis(array, (first, second), (-2, -1)))
            labels = [*labels[:first], *labels[first + 1 : second], *labels[second + 1 :], label]
    return Term(array, labels)


def _sizes(terms: list[Term]) -> dict[str, int]:
    sizes: dict[str, int] = {}
    for array, labels in terms:
        for label, length in zip(labels, array.shape, strict=True):
            if sizes.get(label, 1) == 1:
                sizes[label] = length
            elif length not in (1, sizes[label]):
                name = label if label.isalpha() else "..."
                raise ValueError(f"{name!r} labels axes of lengths {sizes[label]} and {length}")
    return sizes


def _drop_broadcast_axes(term: Term, sizes: dict[str, int]) -> Term:
    lengths = zip(term.labels, term.array.shape, strict=True)
    labels = [label for label, length in lengths if length == sizes[label]]
    return Term(manipulation.reshape(term.array, tuple(sizes[label] for label in labels)), labels)


def _sum_others(term: Term, needed: set[str]) -> Term:
    axes = tuple(axis for axis, label in enumerate(term.labels) if label not in needed)
    if not axes:
        return term
    total = statistical.sum(term.array, axis=axes, dtype=term.array.dtype)
    return Term(total, [label for label in term.labels if label in needed])


def _contract(a: Term, b: Term, needed: set[str], sizes: dict[str, int]) -> Term:
    stack = [label for label in a.labels if label in b.labels and label in needed]
    summed = [label for label in a.labels if label in b.labels and label not in needed]
    rows = [label for label in a.labels if label not in b.labels]
    columns = [label for label in b.labels if label not in a.labels]
    left, right = a.arranged(stack, rows, summed), b.arranged(stack, summed, columns)
    product = left @ right if summed else left * right
    labels = stack + rows + columns
    return Term(manipulation.reshape(product, tuple(sizes[label] for label in labels)), labels)
