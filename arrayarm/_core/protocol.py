"""What both devices implement, and the form in which their Python receives expressions.

`descriptor.Backend` has the compiled part: memory, elementwise programs, reductions and products.
A backend receives checked arguments: dtypes that it supports, axes that are sorted and not
negative, shapes that fit. Operands may have any strides. A `target` is fresh, row-major and not
empty. A method without one makes its own results, since a library that it calls does, or since
only it can tell their size.

The 16-bit floats reach only programs, where they are read, stored and cast, and products and the
primitives that move elements. The others receive them as float32.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .dtypes import DType
from .operations import Op

if TYPE_CHECKING:
    from .view import View

Shape: TypeAlias = tuple[int, ...]
Axes: TypeAlias = tuple[int, ...]
HostArray: TypeAlias = NDArray[Any]
# At most one entry an axis, None aside. Integers are in range; slices may overshoot.
BasicKey: TypeAlias = tuple[int | slice | None, ...]
Reduction: TypeAlias = Literal[
    "sum", "prod", "mean", "var", "std", "min", "max", "argmin", "argmax", "all", "any", "norm"
]
Norm: TypeAlias = Literal["backward", "ortho", "forward"]
Side: TypeAlias = Literal["left", "right"]


class Step(NamedTuple):
    """One value of a program, rounded to its own dtype."""

    op: str
    """One of `STEP_NAMES`."""
    dtype: DType
    args: tuple[int, ...]
    """Positions of earlier steps; for a leaf, a position among the inputs or the constants."""


class Program(NamedTuple):
    """An elementwise expression. Its value is the last step's, broadcast to `shape`."""

    steps: tuple[Step, ...]
    """All that generated code may depend on, and so its cache key."""
    inputs: Sequence[View]
    """Each broadcasts to `shape`."""
    constants: Sequence[np.generic]
    shape: Shape


class Backend(Protocol):
    """The primitives from which the namespace derives the standard."""

    name: str
    """The device's canonical name: "cpu" or "opencl:N"."""
    device: Any
    dtypes: tuple[DType, ...]
    """Those of the standard that it has."""
    dlpack_device: tuple[int, int]
    is_host: bool
    max_bytes: int
    """No single array can be larger."""
    fusion_threshold: int
    """With fewer elements, the cpu computes a result at once, and a device before it reduces it."""
    longest_fused_row: int
    """The most bytes in a row whose reduction can wait, and join the expression that uses it."""
    recomputes_from: int
    """From this many elements, running an expression twice is better than storing its values."""

    def from_host(self, host: HostArray) -> View:
        """Take an aligned, native-order array. Only the cpu may keep using its memory."""

    def to_host(self, x: View) -> HostArray:
        """The values of `x`. Only the cpu may return the same memory."""

    def synchronize(self) -> None:
        """Wait for all queued work."""

    # Elementwise

    def iota(self, target: View) -> None:
        """0, 1, 2 and so on, as int64."""

    def prepare(self, op: Op, dtype: DType) -> bool:
        """Make ready for programs that hold `op` on operands of `dtype`. False if none may."""

    def apply_alone(self, op: Op, operands: Sequence[View], target: View) -> None:
        """An operation that no program may hold, on operands that have been cast."""

    # Along axes

    def prepare_reduction(
        self, kind: Reduction, source: DType, axes: Axes, dtype: DType, parameter: float
    ) -> object | None:
        """What the compiled `reduce` needs for a result of `dtype`; None for `reduce_alone`.

        sum, prod and mean cast the elements to `dtype` first. var, std and norm take floating
        elements and give real results; `parameter` is their correction or order. min, max and the
        arg-reductions take real or bool elements. An arg-reduction is over one axis or all.
        """

    def reduce_alone(
        self, x: View, kind: Reduction, axes: Axes, dtype: DType, parameter: float
    ) -> View:
        """A reduction that no program may end in. The result drops `axes`."""

    def normalize(self, x: View, axes: Axes, order: float, eps: float) -> View:
        """`x / max(norm, eps)` for floating `x`, in the memory order of `x`."""

    def scan(self, x: View, multiply: bool, axis: int, target: View) -> None:
        """The inclusive running sum or product of numbers."""

    def sort(self, x: View, axis: int, descending: bool, target: View) -> None:
        """Stable, for real or bool elements. NaN is the largest value, and -0 equals +0."""

    def argsort(self, x: View, axis: int, descending: bool, target: View) -> None:
        """The int64 positions that `sort` takes its elements from."""

    def searchsorted(self, haystack: View, needles: View, side: Side, target: View) -> None:
        """int64 insertion points into a vector in the order of `sort`. The dtypes are equal."""

    def repeat_positions(self, counts: View, ends: View, target: View) -> None:
        """Each position in a vector of counts, that many times. `ends` is their running sum."""

    def total_bins(self, x: View, length: int, weights: View | None) -> View | None:
        """How often each of `range(length)` is in an int64 vector, or the sum of its float weights.

        Other values are left out. None to have it derived from a sort.
        """

    def isin(self, elements: View, members: View, invert: bool) -> View | None:
        """For real elements of one dtype; None to have it derived from a sort and a search."""

    # Indexing

    def nonzero(self, mask: View) -> tuple[View, ...] | None:
        """The int64 indices of the true elements; None to have them derived from a vector's."""

    def gather(self, x: View, indices: Sequence[View], in_range: bool) -> View:
        """Index the leading axes with int64 arrays that broadcast together, as NumPy does.

        Raises IndexError, unless `in_range` promises that no check is needed.
        """

    def scatter(self, target: View, indices: Sequence[View], values: View, unique: bool) -> None:
        """The inverse of `gather`; `values` broadcasts and has the target's dtype.

        The last of repeated indices wins; `unique` promises that they are in range and that none
        repeats. All operands are read before `target` changes, and an IndexError leaves it alone.
        """

    # Transforms and factorisations, of floating operands of one dtype. Matrices are stacked in the
    # last two axes. Failures raise numpy.linalg.LinAlgError, a ValueError.

    def fft(self, x: View, axis: int, inverse: bool, scale: float) -> View:
        """The complex transform along an axis that is not empty, times `scale` and no more."""

    def rfft(self, x: View, axis: int, norm: Norm) -> View | None:
        """It may decline an empty axis with None."""

    def irfft(self, x: View, length: int, axis: int, norm: Norm) -> View: ...

    def cholesky(self, x: View) -> View:
        """The lower factor, from the lower triangle, with zeros above."""

    def solve(self, a: View, b: View) -> View:
        """`b` holds matrices, and the stacks have the same shape."""

    def det(self, x: View) -> View: ...

    def slogdet(self, x: View) -> tuple[View, View]: ...

    def qr(self, x: View, complete: bool) -> tuple[View, View]: ...

    def eigh(self, x: View, vectors: bool) -> tuple[View, View | None]:
        """Ascending eigenvalues from the lower triangle, and eigenvectors as columns if asked."""

    def svd(self, x: View, full_matrices: bool) -> tuple[View, View, View]: ...

    def svdvals(self, x: View) -> View: ...

    def eig(self, x: View, vectors: bool) -> tuple[View, View | None]:
        """Always complex."""
