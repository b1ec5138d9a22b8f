"""The elementwise operations: one row each, for the namespace, for fusion and for both backends.

The C kernels know an operation as `AA_OP_NAME`, from an enum that the build makes of this table,
and the OpenCL kernels by its name.
"""

from dataclasses import dataclass
from typing import Literal

from .dtypes import DType, bool_, real_of


@dataclass(frozen=True, slots=True, eq=False)
class Op:
    """An elementwise operation whose operands all have one dtype (but see `where`)."""

    name: str
    arity: int
    kinds: str
    """NumPy's kind letters of the dtypes it computes in. Without "i", integers become floats."""
    result: Literal["same", "bool", "real"] = "same"
    cost: int = 1
    """Roughly how many additions take as long. Fusion and the thread pool weigh work by it."""
    special: bool = False
    """True for the functions of `arrayarm.special`."""

    def result_of(self, dtype: DType) -> DType:
        """The dtype of the result, where it computes in `dtype`."""
        if self.result == "bool":
            return bool_
        return real_of(dtype) if self.result == "real" else dtype


OPS = {
    op.name: op
    for op in (
        Op("abs", 1, "biufc", "real"),
        Op("acos", 1, "fc", cost=32),
        Op("acosh", 1, "fc", cost=32),
        Op("add", 2, "biufc"),
        Op("asin", 1, "fc", cost=32),
        Op("asinh", 1, "fc", cost=32),
        Op("atan", 1, "fc", cost=32),
        Op("atan2", 2, "f", cost=32),
        Op("atanh", 1, "fc", cost=32),
        Op("bitwise_and", 2, "biu"),
        Op("bitwise_invert", 1, "biu"),
        Op("bitwise_left_shift", 2, "iu"),
        Op("bitwise_or", 2, "biu"),
        Op("bitwise_right_shift", 2, "iu"),
        Op("bitwise_xor", 2, "biu"),
        Op("ceil", 1, "biuf"),
        Op("clip", 3, "biuf"),
        Op("conj", 1, "iufc"),
        Op("copysign", 2, "f"),
        Op("cos", 1, "fc", cost=12),
        Op("cosh", 1, "fc", cost=32),
        Op("divide", 2, "fc", cost=4),
        Op("equal", 2, "biufc", "bool"),
        Op("exp", 1, "fc", cost=12),
        Op("expm1", 1, "fc", cost=12),
        Op("floor", 1, "biuf"),
        Op("floor_divide", 2, "iuf", cost=12),
        Op("greater", 2, "biuf", "bool"),
        Op("greater_equal", 2, "biuf", "bool"),
        Op("hypot", 2, "f", cost=12),
        Op("isfinite", 1, "biufc", "bool"),
        Op("isinf", 1, "biufc", "bool"),
        Op("isnan", 1, "biufc", "bool"),
        Op("less", 2, "biuf", "bool"),
        Op("less_equal", 2, "biuf", "bool"),
        Op("log", 1, "fc", cost=12),
        Op("log10", 1, "fc", cost=32),
        Op("log1p", 1, "fc", cost=12),
        Op("log2", 1, "fc", cost=32),
        Op("logaddexp", 2, "f", cost=32),
        Op("logical_and", 2, "b"),
        Op("logical_not", 1, "b"),
        Op("logical_or", 2, "b"),
        Op("logical_xor", 2, "b"),
        Op("maximum", 2, "biuf"),
        Op("minimum", 2, "biuf"),
        Op("multiply", 2, "biufc"),
        Op("negative", 1, "iufc"),
        Op("nextafter", 2, "f", cost=12),
        Op("not_equal", 2, "biufc", "bool"),
        Op("positive", 1, "iufc"),
        Op("pow", 2, "iufc", cost=32),
        Op("reciprocal", 1, "fc", cost=4),
        Op("remainder", 2, "iuf", cost=12),
        Op("round", 1, "iufc"),
        Op("sign", 1, "iufc"),
        Op("signbit", 1, "f", "bool"),
        Op("sin", 1, "fc", cost=12),
        Op("sinh", 1, "fc", cost=32),
        Op("sqrt", 1, "fc", cost=4),
        Op("square", 1, "iufc"),
        Op("subtract", 2, "iufc"),
        Op("tan", 1, "fc", cost=32),
        Op("tanh", 1, "fc", cost=12),
        Op("trunc", 1, "biuf"),
        Op("where", 3, "biufc"),  # its first operand is always bool
        Op("betainc", 3, "f", cost=32, special=True),
        Op("betaincc", 3, "f", cost=32, special=True),
        Op("chdtr", 2, "f", cost=32, special=True),
        Op("chdtrc", 2, "f", cost=32, special=True),
        Op("entr", 1, "f", cost=32, special=True),
        Op("erf", 1, "f", cost=32, special=True),
        Op("expit", 1, "f", cost=32, special=True),
        Op("fdtrc", 3, "f", cost=32, special=True),
        Op("gammaln", 1, "f", cost=32, special=True),
        Op("i0", 1, "f", cost=32, special=True),
        Op("ndtr", 1, "f", cost=32, special=True),
        Op("ndtri", 1, "f", cost=32, special=True),
        Op("stdtr", 2, "f", cost=32, special=True),
    )
}

# Random values, from a "position" step, a key and the number of the draw. docs/random.md defines
# them. The position is an input with no memory: only the offset of each element is used. It has the
# result's dtype, so that loops are planned as they would be for a stored array.
DRAWS = {
    op.name: op
    for op in (
        Op("random_bits", 3, "u", cost=12),
        Op("random_uniform", 3, "f", cost=12),
        Op("random_exponential", 3, "f", cost=24),
        Op("random_normal", 3, "f", cost=24),
    )
}
# Takes two uint64 as the halves of a fraction, and scales that to an integer from 0 to the third.
SCALE_BITS = Op("scale_bits", 3, "u", cost=8)

# A reduction of a step along the program's last axis, repeated along it. The second operand is the
# divisor of a mean or a variance, and otherwise 1.
ROW_REDUCTIONS = {
    f"row_{kind}": Op(f"row_{kind}", 2, "f", cost=4)
    for kind in ("sum", "mean", "max", "min", "var", "std", "norm")
}

# The namespace has a function for each of OPS, and for none of the others.
ALL_OPS = {**OPS, **DRAWS, SCALE_BITS.name: SCALE_BITS, **ROW_REDUCTIONS}

# What a step of a program can be. Its code is its position here.
LEAVES = ("input", "position", "constant")
STEP_NAMES = (*LEAVES, "cast", *ALL_OPS)
STEP_CODES = {name: code for code, name in enumerate(STEP_NAMES)}
