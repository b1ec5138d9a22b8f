"""The calls, as source text, so that they can be timed with no function around them.

`xp` is the library, and every other variable is one of `operands.RECIPES`.
"""

from typing import NamedTuple


class Call(NamedTuple):
    source: str
    """In the Array API's names."""
    numpy_source: str = ""
    """What users of NumPy and CuPy write, if that differs."""
    updates: str = ""
    """The operand that a statement changes. Empty for an expression."""
    compared: str = "result"
    """What must agree with NumPy, where more than one result is right."""


AT_EVERY_SIZE = (
    # Arithmetic
    Call("a + b"),
    Call("a * 2.5"),
    Call("a / positive"),
    Call("2.0 * a + b"),
    Call("a ** 2"),
    Call("m - row"),
    Call("m * column"),
    Call("m.T + n"),
    Call("a[1:] - a[:-1]"),
    # Updates are repeated up to millions of times, so none may grow or shrink geometrically.
    Call("a += b", updates="a"),
    Call("a *= -1.0", updates="a"),
    Call("a -= 0.01 * b", updates="a"),
    Call("m[1:-1, 1:-1] = n[2:, :-2]", updates="m"),
    Call("a[::2] = 0.0", updates="a"),
    # Comparisons and choices
    Call("a > b"),
    Call("(a > -1.0) & (a < 1.0)"),
    Call("xp.where(mask, a, b)"),
    Call("xp.clip(a, -1.0, 1.0)"),
    Call("xp.maximum(a, 0.0)"),
    # Real functions
    Call("xp.sqrt(positive)"),
    Call("xp.exp(a)"),
    Call("xp.log(positive)"),
    Call("xp.sin(a)"),
    Call("xp.tanh(a)"),
    Call("positive ** 1.7"),
    Call("xp.atan2(a, b)", "xp.arctan2(a, b)"),
    # Integers and complex numbers
    Call("integers // 7"),
    Call("integers % 10"),
    Call("(integers >> 3) & 255"),
    Call("z * w"),
    Call("xp.abs(z)"),
    Call("xp.exp(z)"),
    # Casts
    Call("xp.astype(a, xp.float32)", "a.astype(xp.float32)"),
    Call("xp.astype(a, xp.int64)", "a.astype(xp.int64)"),
    # Reductions and scans
    Call("xp.sum(positive)"),
    Call("xp.sum(m, axis=0)"),
    Call("xp.mean(m, axis=1)"),
    Call("xp.std(a)"),
    Call("xp.max(a)"),
    Call("xp.argmin(m, axis=1)"),
    Call("xp.count_nonzero(mask)"),
    Call("xp.linalg.vector_norm(a)", "xp.linalg.norm(a)"),
    Call("xp.cumulative_sum(a)", "xp.cumsum(a)"),
    # Products
    Call("a @ b"),
    Call("m @ row"),
    Call("m @ n"),
    # Sorting and searching
    Call("xp.sort(a)"),
    Call("xp.argsort(a)", compared="a[result]"),
    Call("xp.unique_values(integers)", "xp.unique(integers)", compared="xp.sort(result)"),
    Call("xp.searchsorted(edges, a)"),
    # Gathers and masks
    Call("a[indices]"),
    Call("a[mask]"),
    Call("a[mask] = 0.0", updates="a"),
    Call("xp.nonzero(mask)[0]"),
    # Joining and rearranging
    Call("xp.concat([a, b])", "xp.concatenate([a, b])"),
    Call("xp.stack([a, b], axis=1)"),
    Call("xp.roll(m, 1, axis=1)"),
    # Transforms and factorisations
    Call("xp.fft.rfft(a)"),
    Call("xp.linalg.solve(definite, row)"),
    Call("xp.linalg.cholesky(definite)"),
)

# Most of these cost the same at any size.
AT_THE_SMALLEST_SIZE = (
    # Indexing and views
    Call("a[5]"),
    Call("m[2, 3]"),
    Call("a[5] = 1.5", updates="a"),
    Call("a[2:-2]"),
    Call("m[:, 1]"),
    Call("a[:, None]"),
    Call("m.T"),
    Call("xp.reshape(a, (8, 8))", "a.reshape(8, 8)"),
    # Arithmetic on single elements
    Call("a[3] * b[4] + 1.0"),
    Call("m[2, 3] += m[1, 1]", updates="m"),
    # Conversion
    Call("float(a[5])"),
    Call("bool(a[5] > 0.0)"),
    Call("xp.asarray([1.0, 2.0, 3.0])", "xp.array([1.0, 2.0, 3.0])"),
    # Creation
    Call("xp.asarray(a, copy=True)", "a.copy()"),
    Call("xp.zeros(64)"),
    Call("xp.ones_like(a)"),
    Call("xp.arange(64)"),
    Call("xp.linspace(0.0, 1.0, 64)"),
)
