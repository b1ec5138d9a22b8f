"""The geometry of a product, with no buffers, and the equivalent forms that it can take."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..._core.dtypes import DType, computed_as, int32
from ..._core.loops import merge_axes
from ..._core.protocol import Shape
from ..._core.view import View
from ..loops import make_axes

# Kernels index this many stack axes themselves.
MAX_STACK_AXES = 3
# No aligned vector has both more elements and more bytes than these.
ALIGNED_ELEMENTS = 4
ALIGNED_BYTES = 16
# Long axes are cut at a multiple of this, which keeps tiles whole and vectors aligned.
CUT_MULTIPLE = 256


def alignment(dtype: DType) -> int:
    """A plan holds for all offsets that are equal modulo this."""
    return max(ALIGNED_ELEMENTS, ALIGNED_BYTES // dtype.itemsize)


class Types(NamedTuple):
    """Of the operands and the result: all the same, or 16-bit floats among float32, or bytes that
    make int32.
    """

    a: DType
    b: DType
    c: DType

    @classmethod
    def of(cls, dtype: DType) -> "Types":
        return cls(dtype, dtype, dtype)

    @property
    def sums(self) -> DType:
        return computed_as(self.c)

    @property
    def widens_bytes(self) -> bool:
        return self.a.itemsize == 1 and self.c == int32

    def are_all(self, dtype: DType) -> bool:
        return self == self.of(dtype)


class Matrix(NamedTuple):
    """A stack of matrices in a buffer. The offset and strides count elements."""

    slot: int
    """Which buffer: 0 to 2 are the call's a, b and out, and the rest are scratch."""
    dtype: DType
    offset: int
    row: int
    column: int
    stack: Shape
    """Innermost first."""
    is_padded: bool = False
    """Whether zeros fill up the last vector of each line."""

    @property
    def transposed(self) -> "Matrix":
        return self._replace(row=self.column, column=self.row)

    def shifted(self, elements: int) -> "Matrix":
        return self._replace(offset=self.offset + elements)

    def has_aligned_rows(self, length: int, width: int) -> bool:
        """Whether each row of that length is made of whole, aligned vectors of `width`."""
        spans = (0 if self.is_padded else length, self.offset, self.row, *self.stack)
        return self.column == 1 and not any(span % width for span in spans)


@dataclass(frozen=True)
class Problem:
    """c = alpha * a @ b + beta * c, where a is m x k and b is k x n."""

    m: int
    n: int
    k: int
    stack: Shape
    """Innermost first."""
    a: Matrix
    b: Matrix
    c: Matrix
    alpha: float = 1
    beta: float = 0
    is_rounded_later: bool = False
    """Whether c holds sums that are on their way to a result of 16-bit floats."""

    @property
    def types(self) -> Types:
        return Types(self.a.dtype, self.b.dtype, self.c.dtype)

    @property
    def dtype(self) -> DType:
        """Of the sums."""
        return computed_as(self.c.dtype)

    @property
    def rounds_sums(self) -> bool:
        """If so the result cannot hold part of a sum."""
        return self.c.dtype != self.dtype

    @property
    def ends_rounded(self) -> bool:
        return self.rounds_sums or self.is_rounded_later

    @property
    def count(self) -> int:
        return math.prod(self.stack)

    @property
    def outputs(self) -> int:
        return self.count * self.m * self.n

    @property
    def transposed(self) -> "Problem":
        """The same product, as b.T @ a.T."""
        a, b, c = self.b.transposed, self.a.transposed, self.c.transposed
        return replace(self, m=self.n, n=self.m, a=a, b=b, c=c)

    def distinct(self, x: Matrix) -> Shape:
        """The stack of an operand, without the repeats that broadcasting makes."""
        return tuple(n if stride else 1 for n, stride in zip(self.stack, x.stack, strict=True))

    def with_stack(self, axes: list[tuple[int, int, int, int]]) -> "Problem":
        """With other stack axes, each a length and the strides of a, b and c."""
        stack, a, b, c = zip(*axes, strict=True) if axes else ((), (), (), ())
        return replace(
            self,
            stack=stack,
            a=self.a._replace(stack=a),
            b=self.b._replace(stack=b),
            c=self.c._replace(stack=c),
        )

    @property
    def axes(self) -> list[tuple[int, int, int, int]]:
        return list(zip(self.stack, self.a.stack, self.b.stack, self.c.stack, strict=True))

    def shifted(self, a: int, b: int, c: int) -> "Problem":
        return replace(self, a=self.a.shifted(a), b=self.b.shifted(b), c=self.c.shifted(c))

    def layers(self) -> list["Problem"]:
        """The product as several, if need be, that have few enough stack axes for a kernel."""
        if len(self.stack) <= MAX_STACK_AXES:
            return [self]
        axes = self.axes
        length, a, b, c = axes.pop(self.stack.index(min(self.stack)))
        rest = self.with_stack(axes)
        return [part for i in range(length) for part in rest.shifted(i * a, i * b, i * c).layers()]

    def halves(self) -> tuple["Problem", "Problem"]:
        """Two products that make this one when run in order, cut across its longest axis."""
        longest = max(*self.stack, self.m, self.n, 0 if self.rounds_sums else self.k)
        head = longest // 2
        if head > CUT_MULTIPLE:
            head -= head % CUT_MULTIPLE
        tail = longest - head
        if longest in self.stack:
            axis = self.stack.index(longest)
            before, after = self.stack[:axis], self.stack[axis + 1 :]
            first = replace(self, stack=(*before, head, *after))
            second = replace(self, stack=(*before, tail, *after))
            _, a, b, c = self.axes[axis]
        elif longest == self.m:
            first, second = replace(self, m=head), replace(self, m=tail)
            a, b, c = self.a.row, 0, self.c.row
        elif longest == self.n:
            first, second = replace(self, n=head), replace(self, n=tail)
            a, b, c = 0, self.b.column, self.c.column
        else:
            first, second = replace(self, k=head), replace(self, k=tail, beta=1)
            a, b, c = self.a.column, self.b.row, 0
        return first, second.shifted(head * a, head * b, head * c)


def describe(a: View, b: View, out: View, alpha: float = 1, beta: float = 0) -> Problem:
    """The simplest form of a product. Its offsets are the views' own, modulo `alignment`."""
    *stack, m, n = out.shape
    k = a.shape[-1]
    views = a.broadcast((*stack, m, k)), b.broadcast((*stack, k, n)), out.broadcast(out.shape)
    left, right, result = (
        Matrix(slot, x.dtype, x.offset % alignment(x.dtype), x.strides[-2], x.strides[-1], ())
        for slot, x in enumerate(views)
    )
    problem = Problem(m, n, k, (), left, right, result, alpha, beta)
    loops = make_axes(tuple(stack), [view.strides for view in views])
    axes = [
        (length, in_a, in_b, in_c) for length, (in_a, in_b, in_c) in merge_axes(reversed(loops))
    ]
    problem = _fold_rows(_fold_rows(problem.with_stack(axes)).transposed).transposed
    # Kernels want a lone vector on the right, and otherwise the result's rows contiguous.
    if problem.n > 1 and (problem.m == 1 or abs(problem.c.row) < abs(problem.c.column)):
        return problem.transposed
    return problem


def _fold_rows(p: Problem) -> Problem:
    """Matrices that lie end to end and share their right operand are one taller matrix."""
    kept = []
    for length, in_a, in_b, in_c in p.axes:
        if in_b == 0 and p.m == 1:
            p = replace(p, m=length, a=p.a._replace(row=in_a), c=p.c._replace(row=in_c))
        elif in_b == 0 and (in_a, in_c) == (p.m * p.a.row, p.m * p.c.row):
            p = replace(p, m=length * p.m)
        else:
            kept.append((length, in_a, in_b, in_c))
    return p.with_stack(kept)
