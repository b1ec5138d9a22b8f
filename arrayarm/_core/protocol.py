"""The one protocol that both devices implement, and the form in which they receive expressions.

A backend receives checked arguments: dtypes that it supports, axes that are sorted and not
negative, shapes that fit. Operands may have any strides and may be empty or 0-d. Results are
fresh, writable and, unless a method says otherwise, of the operands' dtype.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from .dtypes import DType
from .operations import Op

Shape: TypeAlias = tuple[int, ...]
Axes: TypeAlias = tuple[int, ...]
HostArray: TypeAlias = NDArray[Any]
# At most one entry an axis, None aside. Integers are in range; slices may overshoot.
BasicKey: TypeAlias = tuple[int | slice | None, ...]
Reduction: TypeAlias = Literal[
    "sum", "prod", "mean", "var", "std", "min", "max", "argmin", "argmax", "all", "any", "norm"
]

# A backend's strided view of memory, with NumPy's shape, dtype, ndim, size and nbytes.
Data = TypeVar("Data")


class Step(NamedTuple):
    """One value of a program, rounded to its own dtype."""

    op: str
    """A name in `OPS`, or "input", "constant" or "cast"."""
    dtype: DType
    args: tuple[int, ...]
    """Positions of earlier steps; for "input" and "constant", a position in that list."""


class Program(NamedTuple, Generic[Data]):
    """An elementwise expression. Its value is the last step's, broadcast to `shape`."""

    steps: tuple[Step, ...]
    """All that generated code may depend on, and so its cache key."""
    inputs: Sequence[Data]
    """Each broadcasts to `shape`."""
    constants: Sequence[np.generic]
    shape: Shape


# Bounds on a program, which let a backend size its tables and its kernel arguments.
MAX_STEPS = 48
MAX_INPUTS = 8
MAX_CONSTANTS = 16


class Backend(Protocol[Data]):
    """The primitives from which the namespace derives the standard."""

    name: str
    """The device's canonical name: "cpu" or "opencl:N"."""
    dtypes: tuple[DType, ...]
    dlpack_device: tuple[int, int]
    max_bytes: int
    """No single array can be larger."""
    fusion_threshold: int
    """Results with fewer elements are computed at once, by `apply`."""
    shortcuts: Mapping[str, Callable[..., Any]]
    """Faster forms of functions that the namespace would otherwise derive, by name."""

    # Memory

    def empty(self, shape: Shape, dtype: DType) -> Data:
        """Row-major and uninitialised."""

    def from_host(self, host: HostArray) -> Data:
        """Take an aligned, native-order array. Only the cpu may keep using its memory."""

    def to_host(self, x: Data) -> HostArray:
        """The values of `x`. Only the cpu may return the same memory."""

    def synchronize(self) -> None:
        """Wait for all queued work."""

    # Views

    def index(self, x: Data, key: BasicKey) -> Data: ...

    def element(self, x: Data, position: tuple[int, ...]) -> Data:
        """A 0-d copy of the element that one integer an axis picks."""

    def permute(self, x: Data, axes: Axes) -> Data: ...

    def reshape(self, x: Data, shape: Shape) -> Data | None:
        """None where no view has that shape."""

    def broadcast(self, x: Data, shape: Shape) -> Data:
        """A read-only view."""

    def diagonal(self, x: Data, offset: int) -> Data:
        """A diagonal of the last two axes, as the last axis."""

    def component(self, x: Data, imaginary: bool) -> Data:
        """The real or imaginary parts of a complex array."""

    def is_writable(self, x: Data) -> bool: ...

    # Writes. Each reads all of its operands before it changes `target`, should they overlap.

    def fill(self, target: Data, value: np.generic) -> None:
        """Set every element to a value of the same dtype."""

    def assign(self, target: Data, source: Data) -> None:
        """Copy, broadcasting and casting as NumPy's `astype` does."""

    def scatter(self, target: Data, indices: Sequence[Data], values: Data, unique: bool) -> None:
        """The inverse of `gather`; `values` broadcasts and has the target's dtype.

        The last of repeated indices wins; `unique` promises that they are in range and that none
        repeats. An IndexError leaves `target` unchanged.
        """

    # Elementwise

    def iota(self, length: int) -> Data:
        """0, 1, 2 and so on, as int64."""

    def apply(
        self,
        op: Op,
        operands: Sequence[Data | np.generic],
        dtype: DType,
        result: DType,
        shape: Shape,
    ) -> Data:
        """One operation, now, with its operands broadcast to `shape` and cast to `dtype`.

        Scalars already have that dtype. The result has the dtype `result`.
        """

    def apply_pair(self, op: Op, a: Data, b: Data, result: DType) -> Data:
        """`apply` at its quickest, for two small arrays of one dtype and shape, not empty."""

    def can_fuse(self, op: str, dtype: DType) -> bool:
        """Whether programs may hold `op` on operands of `dtype`; "cast" asks about both ends."""

    def evaluate(self, program: Program[Data], target: Data | None = None) -> Data:
        """Run a program in one pass, into `target` if given, which has its shape and dtype."""

    # Along axes

    def reduce(
        self, kind: Reduction, x: Data | Program[Data], axes: Axes, dtype: DType, parameter: float
    ) -> Data:
        """Reduce over `axes`, which the result drops, to a result of `dtype`.

        sum, prod and mean cast the elements to `dtype` first. var, std and norm take floating
        elements and give real results; `parameter` is their correction or order. min, max and the
        arg-reductions take real or bool elements, and have some to choose from. An arg-reduction
        is over one axis or all of them.
        """

    def normalize(self, x: Data, axes: Axes, order: float, eps: float) -> Data:
        """`x / max(norm, eps)` for floating `x`."""

    def scan(self, kind: Literal["sum", "prod"], x: Data, axis: int) -> Data:
        """The inclusive running sum or product of numbers."""

    def sort(self, x: Data, axis: int, descending: bool) -> Data:
        """Stable, for real or bool elements. NaN is the largest value, and -0 equals +0."""

    def argsort(self, x: Data, axis: int, descending: bool) -> Data:
        """The int64 positions that `sort` takes its elements from."""

    def searchsorted(self, haystack: Data, needles: Data, side: Literal["left", "right"]) -> Data:
        """int64 insertion points into a vector in the order of `sort`. The dtypes are equal."""

    def gather(self, x: Data, indices: Sequence[Data], in_range: bool) -> Data:
        """Index the leading axes with int64 arrays that broadcast together, as NumPy does.

        Raises IndexError, unless `in_range` promises that no check is needed.
        """

    # Linear algebra, on stacks of matrices in the last two axes. Operands have one dtype, which
    # is floating except in matmul. Failures raise numpy.linalg.LinAlgError, a ValueError.

    def matmul(self, a: Data, b: Data) -> Data:
        """Both have two axes or more, and stacks that broadcast. Any dtype but bool."""

    def fft(self, x: Data, axis: int, inverse: bool, scale: float) -> Data:
        """The complex transform along an axis that is not empty, times `scale` and no more."""

    def cholesky(self, x: Data) -> Data:
        """The lower factor, from the lower triangle, with zeros above."""

    def solve(self, a: Data, b: Data) -> Data:
        """`b` holds matrices, and the stacks have the same shape."""

    def det(self, x: Data) -> Data: ...

    def slogdet(self, x: Data) -> tuple[Data, Data]: ...

    def qr(self, x: Data, complete: bool) -> tuple[Data, Data]: ...

    def eigh(self, x: Data, vectors: bool) -> tuple[Data, Data | None]:
        """Ascending eigenvalues from the lower triangle, and eigenvectors as columns if asked."""

    def svd(self, x: Data, full_matrices: bool) -> tuple[Data, Data, Data]: ...

    def svdvals(self, x: Data) -> Data: ...

    def eig(self, x: Data, vectors: bool) -> tuple[Data, Data | None]:
        """Always complex."""
