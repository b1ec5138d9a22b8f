"""Products with one column: a matrix by a vector in either layout, and stacks of dot products."""

from dataclasses import dataclass

from ..._core.dtypes import DType
from ..runtime import DeviceInfo
from ..sources import load
from . import dots
from .elements import RUN, header, widest_vector
from .plan import Plan, blocks, cut, element_bytes, power_of_two_below, work_cost
from .problem import ALIGNED_BYTES, ALIGNED_ELEMENTS, Problem, Types
from .strategy import Strategy, is_power_of_two, require

# Lanes that read one row together, where it is long enough, so that their reads coalesce.
MIN_LANES = 8
# The unrolled steps that a work-item should have, to repay sharing its sum or splitting it.
STEPS_TO_SHARE = 2
STEPS_TO_SPLIT = 4
# Work-items that read neighbouring vectors of a column before the rest of a group takes other k.
COLUMN_ITEMS = 64


@dataclass(frozen=True)
class _OneColumn(Strategy):
    group: int
    lanes: int
    """The most work-items that share a sum through local memory."""
    vector_bytes: int
    m0: int
    unroll: int
    aligned: bool = False
    """Whether the device loads vectors fast only from multiples of their size."""

    def check(self, info: DeviceInfo, types: Types) -> None:
        super().check(info, types)
        sizes = self.group, self.lanes, self.vector_bytes
        require(all(map(is_power_of_two, sizes)), "group, lanes and vector_bytes are powers of two")
        require(self.lanes <= self.group <= info.max_group, "the group is too large or too small")
        shared = self.group * self._outputs(self._widths(types)[0]) * types.sums.itemsize
        require(self.lanes == 1 or shared <= info.local_bytes, "there is too little local memory")

    def term_cost(self, p: Problem) -> float:
        outputs = self._outputs(self._width(p))
        nbytes = outputs * element_bytes(p.a) + element_bytes(p.b)
        return work_cost(p.dtype, outputs, outputs + 1, nbytes) / self._lanes(p)

    def read_bytes(self, p: Problem) -> int:
        """Of each read of the matrix."""
        return self._width(p) * p.a.dtype.itemsize

    def _width(self, p: Problem) -> int:
        raise NotImplementedError

    def _lanes(self, p: Problem) -> int:
        raise NotImplementedError

    def _widths(self, types: Types) -> tuple[int, int]:
        """Of the vectors to try. On a GPU, the first has as many bytes whatever its dtype."""
        most = ALIGNED_ELEMENTS if self.aligned else 16
        usual, read = widest_vector(types.sums, most, self.vector_bytes), self._widest_read(types)
        if read == types.sums or self._is_for_cpu:
            return usual, usual
        return max(usual, min(self.vector_bytes, ALIGNED_BYTES) // read.itemsize), usual

    @property
    def _is_for_cpu(self) -> bool:
        """Where a vector of sums is one register, and widening a whole one is one instruction."""
        return self.lanes == 1

    def _widest_read(self, types: Types) -> DType:
        """Among the dtypes that are read in vectors."""
        raise NotImplementedError

    def _outputs(self, width: int) -> int:
        """Of one work-item."""
        raise NotImplementedError

    def _source(self, types: Types, width: int) -> str:
        kernel = load(
            "matmul_vector",
            f"matmul_{self.name}",
            GROUP=self.group,
            SHARES_SUMS=self.lanes > 1,
            M0=self.m0,
            UNROLL=self.unroll,
            OUTPUTS=self._outputs(width),
        )
        return f"{header(types, width, self.aligned)}\n{kernel}"


@dataclass(frozen=True)
class Rows(_OneColumn):
    """Work-items read along m0 rows at a time."""

    name = "rows"

    def splits(self, p: Problem, items_wanted: int) -> int:
        lanes = self._lanes(p)
        items = p.count * blocks(p.m, self.m0) * lanes
        steps = blocks(p.k, lanes * self._width(p) * self.unroll)
        return max(min(items_wanted // items, steps // STEPS_TO_SPLIT), blocks(steps, RUN * RUN))

    def plan(self, plan: Plan, p: Problem, splits: int) -> None:
        width, lanes = self._width(p), self._lanes(p)
        uses_dots = p.types.widens_bytes and width >= dots.TERMS and not self._is_for_cpu
        with plan.splitting(p, cut(p.k, splits, lanes * width * self.unroll)) as (p, parts):
            sources = dots.source(plan.rt, p.types, uses_dots), self._source(p.types, width)
            kernel = plan.kernel("matmul_rows", *sources, group=self.group)
            groups = blocks(p.count * blocks(p.m, self.m0) * parts.splits * lanes, self.group)
            cost = min(parts.depth, p.k) * self.term_cost(p)
            plan.add(kernel, groups, self.group, p, parts, cost=cost, lanes=lanes, detail=str(self))

    def _outputs(self, width: int) -> int:
        return self.m0

    def _width(self, p: Problem) -> int:
        for width in self._widths(p.types):
            alignment = width if self.aligned else 1
            if all(x.has_aligned_rows(0, alignment) for x in (p.a, p.b.transposed)):
                return width
        return 1

    def _widest_read(self, types: Types) -> DType:
        return max(types.a, types.b, key=lambda dtype: dtype.itemsize)

    def _lanes(self, p: Problem) -> int:
        vectors = p.k // self._width(p)
        wanted = max(vectors // (STEPS_TO_SHARE * self.unroll), min(vectors, MIN_LANES))
        return power_of_two_below(min(wanted, self.lanes))


@dataclass(frozen=True)
class Columns(_OneColumn):
    """Work-items read m0 vectors down a column at a time, and at most `depth` columns each."""

    name = "columns"

    depth: int = RUN * RUN

    def splits(self, p: Problem, items_wanted: int) -> int:
        lanes = self._lanes(p)
        steps = blocks(p.k, lanes)
        wanted = items_wanted // (self._readers(p) * lanes)
        return max(min(wanted, steps // (STEPS_TO_SPLIT * self.unroll)), blocks(steps, self.depth))

    def plan(self, plan: Plan, p: Problem, splits: int) -> None:
        width, lanes = self._width(p), self._lanes(p)
        with plan.splitting(p, cut(p.k, splits, lanes * self.unroll)) as (p, parts):
            kernel = plan.kernel("matmul_columns", self._source(p.types, width), group=self.group)
            groups = blocks(self._readers(p), self.group // lanes) * parts.splits
            cost = min(parts.depth, p.k) * self.term_cost(p)
            plan.add(kernel, groups, self.group, p, parts, cost=cost, lanes=lanes, detail=str(self))

    def _outputs(self, width: int) -> int:
        return self.m0 * width

    def _width(self, p: Problem) -> int:
        for width in self._widths(p.types):
            if p.m >= width and p.a.transposed.has_aligned_rows(p.m, width if self.aligned else 1):
                return width
        return 1

    def _widest_read(self, types: Types) -> DType:
        return types.a

    def _readers(self, p: Problem) -> int:
        """The work-items that one column of the whole stack takes."""
        return p.count * blocks(p.m, self._outputs(self._width(p)))

    def _lanes(self, p: Problem) -> int:
        across = min(self._readers(p), COLUMN_ITEMS)
        worthwhile = p.k // (STEPS_TO_SHARE * self.unroll)
        return power_of_two_below(min(self.group // across, worthwhile, self.lanes))


def is_along_rows(p: Problem) -> bool:
    """Whether the left operand of a product with one column lies closest along k."""
    across = [abs(stride) for stride in (p.a.row, *p.a.stack[:1]) if stride]
    return not across or 0 < abs(p.a.column) <= min(across)
