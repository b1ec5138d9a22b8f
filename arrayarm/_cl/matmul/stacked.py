"""Long stacks of small products, and tall products that are such stacks of single rows."""

import math
from dataclasses import dataclass, replace

from ..runtime import DeviceInfo
from ..sources import load
from .elements import header, widest_vector
from .plan import Parts, Plan, blocks, element_bytes, work_cost
from .problem import ALIGNED_ELEMENTS, Matrix, Problem, Types
from .strategy import Strategy, require

# The kernel is compiled for the size of the matrices, up to this along each side.
MAX_SIDE = 16
# Products with a shared right operand of at most this many elements are stacks of single rows.
MAX_SHARED_ELEMENTS = 64
STAGED_VECTOR_BYTES = 16
PRIVATE_VECTOR_BYTES = 32


@dataclass(frozen=True)
class Stacked(Strategy):
    """Each work-item takes about `item_bytes` of the operands, through local memory if `staged`."""

    name = "stacked"

    group: int
    item_bytes: int
    staged: bool

    def check(self, info: DeviceInfo, types: Types) -> None:
        super().check(info, types)
        require(self.group <= info.max_group, "the group is too large for this device")
        if self.staged:
            batch = max(self.group * self.item_bytes, 2 * MAX_SIDE**2 * types.sums.itemsize)
            padded = batch + (2 * self.group + MAX_SIDE**2) * types.sums.itemsize
            require(padded <= info.local_bytes, "there is too little local memory")

    def plan(self, plan: Plan, p: Problem, splits: int) -> None:
        if not p.stack:
            p = _rows_as_stack(p)
        has_one_b = p.b.stack == (0,)
        nbytes = (p.m * p.k + (0 if has_one_b else p.k * p.n)) * p.dtype.itemsize
        batch = max(1, self.item_bytes * (self.group if self.staged else 1) // nbytes)
        source = load(
            "matmul_stacked",
            M=p.m,
            N=p.n,
            K=p.k,
            GROUP=self.group,
            BATCH=batch,
            STAGED=self.staged,
            ONE_B=has_one_b,
            DENSE_A=_is_dense(p.a, p.m, p.k),
            DENSE_B=_is_dense(p.b._replace(stack=(p.k * p.n,)) if has_one_b else p.b, p.k, p.n),
            DENSE_C=_is_dense(p.c, p.m, p.n),
        )
        common = header(p.types, self._width(p), aligned=self.staged)
        kernel = plan.kernel("matmul_stacked", common, source, group=self.group)
        groups = blocks(p.count, batch * (1 if self.staged else self.group))
        cost = batch / (self.group if self.staged else 1) * p.k * self.term_cost(p)
        plan.add(kernel, groups, self.group, p, Parts(1, p.k), cost=cost, detail=str(self))

    def term_cost(self, p: Problem) -> float:
        """For one matrix of the stack."""
        a, b, c = (element_bytes(x) for x in (p.a, p.b, p.c))
        return work_cost(p.dtype, p.m * p.n, p.m * p.n, p.m * a + p.n * b + p.m * p.n * c / p.k)

    def deepest(self, p: Problem, job_seconds: float) -> int:
        return MAX_SIDE

    def _width(self, p: Problem) -> int:
        """The neighbouring outputs that a work-item makes together."""
        if not self.staged:
            return widest_vector(p.dtype, p.n, PRIVATE_VECTOR_BYTES) if p.c.column == 1 else 1
        width = widest_vector(p.dtype, math.gcd(p.n, ALIGNED_ELEMENTS), STAGED_VECTOR_BYTES)
        return width if p.c.has_aligned_rows(p.n, width) else 1


def is_stack_of_small(p: Problem) -> bool:
    if max(p.n, p.k) > MAX_SIDE:
        return False
    if not p.stack:
        return p.n * p.k <= MAX_SHARED_ELEMENTS
    return len(p.stack) == 1 and p.m <= MAX_SIDE


def _rows_as_stack(p: Problem) -> Problem:
    return replace(p, m=1).with_stack([(p.m, p.a.row, 0, p.c.row)])


def _is_dense(x: Matrix, rows: int, columns: int) -> bool:
    return (
        (columns == 1 or x.column == 1)
        and (rows == 1 or x.row == columns)
        and x.stack == (rows * columns,)
    )
