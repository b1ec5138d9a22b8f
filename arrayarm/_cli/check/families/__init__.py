"""The cases. They reach each kernel through few programs, since OpenCL compiles slowly."""

from ..case import Case, Target
from . import (
    elementwise,
    halves,
    indexing,
    linalg,
    moves,
    ordering,
    products,
    random,
    reductions,
    special,
)

_MODULES = (
    *(elementwise, moves, special, random, reductions),
    *(ordering, indexing, products, linalg, halves),
)


def all_cases(target: Target) -> list[Case]:
    """Those of one family are together."""
    cases = [case for module in _MODULES for case in module.cases(target)]
    families = list(dict.fromkeys(case.family for case in cases))
    return sorted(cases, key=lambda case: families.index(case.family))
