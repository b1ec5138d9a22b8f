"""What all ways of computing a product have in common, and the one that suits any."""

import math
from dataclasses import asdict, dataclass, fields
from typing import ClassVar, NamedTuple

from .. import watchdog
from ..runtime import DeviceInfo
from .plan import DIRECT_GROUP, Plan, blocks, cut, element_bytes, power_of_two_below, work_cost
from .problem import Problem, Types

# No strategy has a larger parameter, and no work-item of the direct kernel adds more terms.
MAX_PARAMETER = 4096
DIRECT_DEPTH = 256
# Few enough terms in one part of a split sum to keep its rounding error small.
MAX_DEPTH = 1 << 15


@dataclass(frozen=True)
class Strategy:
    """A kernel and its parameters, which are the fields."""

    name: ClassVar[str]

    def __str__(self) -> str:
        return " ".join([self.name, *(f"{key}={value:d}" for key, value in asdict(self).items())])

    def check(self, info: DeviceInfo, types: Types) -> None:
        """Raise ValueError unless the parameters make a sound kernel within the device's limits."""
        for field in fields(self):
            value = getattr(self, field.name)
            if field.type is bool:
                require(type(value) is bool, f"{field.name} must be true or false")
            else:
                least = 0 if field.default == 0 else 1
                is_sound = type(value) is int and least <= value <= MAX_PARAMETER
                require(is_sound, f"{field.name} must be an integer, {least} to {MAX_PARAMETER}")

    def scratch(self, p: Problem) -> int:
        """The size of the largest packed operand, counted in sums."""
        return 0

    def plan(self, plan: Plan, p: Problem, splits: int) -> None:
        """Append the launches for a product, with its sum over k in at most `splits` parts."""
        raise NotImplementedError

    def term_cost(self, p: Problem) -> float:
        """What each value of k costs a work-item, as in watchdog.py."""
        raise NotImplementedError

    def deepest(self, p: Problem, job_seconds: float) -> int:
        """The values of k that one part of a sum has time for."""
        return watchdog.longest_loop(job_seconds, self.term_cost(p))


class Footprint(NamedTuple):
    """The outputs, and the depth of one step, that a group of `items` work-items takes."""

    m: int
    n: int
    k: int
    items: int


@dataclass(frozen=True)
class Blocked(Strategy):
    """A strategy for products of any shape, among which the cost model and the tuner choose."""

    @property
    def footprint(self) -> Footprint:
        raise NotImplementedError

    def suits(self, p: Problem) -> bool:
        """Whether it can read this layout, and is as accurate on it as plain multiply-adds."""
        return True

    def accurate_depth(self, p: Problem) -> int:
        """The most terms that one part of the sum should have."""
        return MAX_DEPTH

    def packed_elements(self, p: Problem) -> list[int]:
        """The size of each operand that is packed first."""
        return []

    def scratch(self, p: Problem) -> int:
        return max(self.packed_elements(p), default=0)

    def groups(self, p: Problem) -> int:
        """For each part of the sum."""
        m, n, _, _ = self.footprint
        return p.count * blocks(p.m, m) * blocks(p.n, n)

    def computed_outputs(self, p: Problem) -> int:
        """With those beyond the edges, which cost as much as the rest."""
        m, n, _, _ = self.footprint
        return self.groups(p) * m * n

    def term_cost(self, p: Problem) -> float:
        """A group reads each of its rows and columns from memory once."""
        m, n, _, items = self.footprint
        outputs = m * n / items
        nbytes = m * element_bytes(p.a) + n * element_bytes(p.b)
        return work_cost(p.dtype, outputs, math.sqrt(outputs), nbytes / items)

    def item_cost(self, p: Problem, depth: int) -> float:
        m, n, _, items = self.footprint
        stores = m * n / items * watchdog.cost(4, 2 * element_bytes(p.c))
        return depth * self.term_cost(p) + stores

    def handicap(self, p: Problem) -> float:
        """How many times slower than usual the layout of the operands makes the kernel."""
        return 1

    def setup_terms(self, p: Problem) -> int:
        """The values of k that would take as long as a group does to start and to store."""
        return 0

    def rereading_handicap(self, p: Problem, depth: int) -> float:
        """The same, for an operand that leaves the cache between the reads of one split."""
        return 1


@dataclass(frozen=True)
class Direct(Strategy):
    """One work-item per output. One program per dtype serves every small product."""

    name = "direct"

    def splits(self, p: Problem) -> int:
        return blocks(max(p.k, 1), DIRECT_DEPTH)

    def term_cost(self, p: Problem) -> float:
        return work_cost(p.dtype, 1, 6, element_bytes(p.a) + element_bytes(p.b))

    def plan(self, plan: Plan, p: Problem, splits: int) -> None:
        with plan.splitting(p, cut(p.k, splits)) as (p, parts):
            kernel = plan.general_kernel("matmul_direct", p.types)
            group = power_of_two_below(min(DIRECT_GROUP, kernel.max_group))
            groups = blocks(p.outputs * parts.splits, group)
            cost = parts.depth * self.term_cost(p)
            plan.add(kernel, groups, group, p, parts, cost=cost, detail=str(self))


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def is_power_of_two(number: int) -> bool:
    return number.bit_count() == 1
