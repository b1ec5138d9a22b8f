"""Which strategy computes a product, by device and shape, and the plan that results."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from ..._core.dtypes import DType, real_of
from ..runtime import BuildError, Runtime
from . import defaults, tuned
from .plan import Parts, Plan, UnfitError, blocks, power_of_two_below
from .problem import Problem, Types
from .stacked import is_stack_of_small
from .strategy import DIRECT_DEPTH, Blocked, Direct, Strategy
from .vector import Columns, Rows, is_along_rows

# The largest block of scratch. Products that need more are computed in pieces.
SCRATCH_BYTES = 256 << 20
# The depth that repays the result of one part of a split sum.
MIN_DEPTH = 64
# Stacks shorter than this do not repay a kernel compiled for the size of their matrices.
MIN_STACK = 1024
# Shallow products with no more outputs than this would leave most of any tile idle.
FEW_OUTPUTS = 64
# Packing moves bytes this many times more slowly than a plain copy.
PACKING_SLOWDOWN = 1.5
# Registers and local memory let a compute unit hold this many times its busy work-items of tiles.
TILE_RESIDENCY = 3
# The group that is tried where a kernel cannot have its usual one.
SMALL_GROUP = 64
# Reads of no more than this keep the memory busy only if more of them are in flight.
NARROW_BYTES = 4


class Choice(NamedTuple):
    strategy: Strategy
    splits: int


# Strategies that a device failed to build, which would cost a compilation at each new shape.
_failed: set[tuple[Runtime, Types, Strategy]] = set()
_defaults = cache(defaults.for_device)


def make_plan(rt: Runtime, p: Problem) -> Plan:
    """The plan of the best strategy that the device can build."""
    if p.k:
        for choice in ranked(rt, p):
            if (rt, p.types, choice.strategy) not in _failed:
                try:
                    return plan_with(rt, p, choice)
                except (BuildError, UnfitError):
                    _failed.add((rt, p.types, choice.strategy))
    return plan_with(rt, p, Choice(Direct(), Direct().splits(p)))


def plan_with(rt: Runtime, p: Problem, choice: Choice) -> Plan:
    """The plan of one strategy, in as many pieces as its scratch needs."""
    plan = Plan(rt, p)
    depth = min(blocks(max(p.k, 1), choice.splits), choice.strategy.deepest(p, rt.job_seconds))
    for layer in p.layers():
        _plan_pieces(plan, layer, choice.strategy, depth)
    return plan


def _plan_pieces(plan: Plan, p: Problem, strategy: Strategy, depth: int) -> None:
    limit, splits = _scratch_limit(plan.rt, p.dtype), blocks(max(p.k, 1), depth)
    if max(strategy.scratch(p), splits * p.outputs if splits > 1 else 0) <= limit:
        strategy.plan(plan, p, splits)
    elif p.outputs * p.k <= 1:
        raise UnfitError(f"one block of {strategy} is too large for this device")
    elif p.rounds_sums and p.outputs <= limit:
        with plan.summing_aside("sums", p, Parts(1, p.k)) as (unrounded, _):
            _plan_pieces(plan, unrounded, strategy, depth)
    else:
        for half in p.halves():
            _plan_pieces(plan, half, strategy, depth)


def ranked(rt: Runtime, p: Problem) -> Iterator[Choice]:
    """Strategies to try, best first. There are none for a product that the direct kernel suits."""
    best = tuned.nearest(rt.info, p.types, (p.m, p.n, p.k)) if p.n > 1 and not p.stack else None
    if best and best.suits(p):
        yield with_splits(rt, p, best)
    device = _defaults(rt)
    if p.outputs * p.k < device.direct_products:
        return
    if is_stack_of_small(p) and (p.count if p.stack else p.m) >= MIN_STACK:
        for stacked in (device.stacked, replace(device.stacked, group=_small_group(rt))):
            if fits(rt, p.types, stacked):
                yield Choice(stacked, 1)
    if p.n == 1:
        yield from _one_column(rt, p)
        return
    if p.m * p.n <= FEW_OUTPUTS and p.k <= DIRECT_DEPTH:
        return
    suitable = (entry for entry in table(rt, p.types) if entry[0].suits(p))
    costed = [(*_best_split(rt, p, each, speed), each) for each, speed in suitable]
    for _, splits, strategy in sorted(costed, key=lambda entry: entry[0]):
        yield Choice(strategy, splits)


@cache
def table(rt: Runtime, types: Types) -> defaults.Table:
    """The device's strategies for products of any shape, less those beyond its limits."""
    device, size = _defaults(rt), max(types.sums.itemsize, 4)
    for_bytes = device.byte_instructions + device.dot_products
    own = (for_bytes if types.widens_bytes else device.matrix_instructions) + device.blocked[size]
    for entries in (own, defaults.MALI.blocked[size]):
        if fitting := tuple(entry for entry in entries if fits(rt, types, entry[0])):
            return fitting
    return ()


def with_splits(rt: Runtime, p: Problem, strategy: Blocked) -> Choice:
    """A strategy from outside the device's table, costed as if it were the fastest there."""
    speed = max((speed for _, speed in table(rt, p.types)), default=1)
    return Choice(strategy, _best_split(rt, p, strategy, speed)[1])


def _one_column(rt: Runtime, p: Problem) -> Iterator[Choice]:
    device = _defaults(rt)
    usual: Rows | Columns = device.columns
    if is_along_rows(p):
        usual = device.matrix_vector if p.m >= device.matrix_vector.m0 else device.dot
    if usual.read_bytes(p) <= NARROW_BYTES:
        usual = device.narrow_reads.get(usual, usual)
    group = _small_group(rt)
    for strategy in (usual, replace(usual, group=group, lanes=min(usual.lanes, group))):
        if fits(rt, p.types, strategy):
            yield Choice(
                strategy, strategy.splits(p, rt.info.compute_units * device.resident_items)
            )


def _best_split(rt: Runtime, p: Problem, strategy: Blocked, speed: float) -> tuple[float, int]:
    """The least estimate of the seconds that a strategy takes, and the splits that give it."""
    device, units, itemsize = _defaults(rt), rt.info.compute_units, p.dtype.itemsize
    groups, (_, _, step, items) = strategy.groups(p), strategy.footprint
    effort = max(real_of(p.dtype).itemsize // 4, 1) * (4 if p.dtype.kind == "c" else 1)
    rate = device.unit_rate * speed / (effort * strategy.handicap(p))
    seconds_a_term = strategy.computed_outputs(p) / groups / rate
    seconds_an_element = itemsize / device.bandwidth
    a, b, c = (dtype.itemsize / itemsize for dtype in p.types)  # as shares of a sum
    memory = (p.count * (p.m * a + p.n * b) * p.k + p.outputs * c) * seconds_an_element
    packing = sum(
        device.launch_seconds + 2 * size * max(a, b) * seconds_an_element * PACKING_SLOWDOWN
        for size in strategy.packed_elements(p)
    )

    def estimate(splits: int) -> float:
        depth = blocks(blocks(p.k, splits), step) * step
        in_turn = blocks(groups * splits, units)  # on the busiest compute unit
        busy = math.sqrt(min(1, in_turn * items / device.busy_items))
        terms = in_turn * (depth + strategy.setup_terms(p))
        arithmetic = terms * seconds_a_term * strategy.rereading_handicap(p, depth) / busy
        batches = blocks(in_turn * items, TILE_RESIDENCY * device.busy_items)
        waiting = batches * depth / step * device.step_seconds
        adding = device.launch_seconds + device.part_moves * splits * p.outputs * seconds_an_element
        return packing + max(arithmetic, memory + waiting) + (adding if splits > 1 else 0)

    fewest = blocks(p.k, strategy.accurate_depth(p))
    most = min(p.k // MIN_DEPTH, _scratch_limit(rt, p.dtype) // p.outputs)
    filling = (rounds * units // groups for rounds in (1, 2, 4, 6, 8, 12))
    doubling = (2**power for power in range(most.bit_length()))
    options = {splits for splits in (3, 5, *filling, *doubling) if fewest < splits <= most}
    return min((estimate(splits), splits) for splits in (fewest, *options))


def _scratch_limit(rt: Runtime, dtype: DType) -> int:
    return min(SCRATCH_BYTES, rt.max_bytes) // dtype.itemsize


def _small_group(rt: Runtime) -> int:
    return power_of_two_below(min(SMALL_GROUP, rt.info.max_group))


def fits(rt: Runtime, types: Types, strategy: Strategy) -> bool:
    try:
        strategy.check(rt.info, types)
    except ValueError:
        return False
    return True
