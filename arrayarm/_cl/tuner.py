"""Searching for the fastest strategy for one product, within a time limit."""

import random
import statistics
import time
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import NamedTuple

import numpy as np

from .._core.protocol import HostArray
from .matmul import choose, defaults, forget_plans, tuned
from .matmul.plan import Plan, UnfitError
from .matmul.problem import describe
from .matmul.strategy import Blocked
from .runtime import BuildError, Runtime

# A candidate is timed at least this often, and then until its runs add up to enough or are many.
MIN_RUNS = 3
MAX_RUNS = 15
ENOUGH_SECONDS = 0.05
# One whose first timed run is this many times the best is not run again.
HOPELESS = 2
# The gain that tells a faster candidate from noise.
MIN_GAIN = 1.02


class Trial(NamedTuple):
    strategy: Blocked
    seconds: float | None
    fault: str = ""
    """Why there is no time."""


class Search:
    """Tries strategies on one product, and saves each that is the best so far."""

    def __init__(self, rt: Runtime, dtype: str, sizes: tuned.Sizes) -> None:
        self.rt, self.dtype, self.sizes = rt, dtype, sizes
        self._types = types = tuned.types_of(dtype)
        m, n, k = sizes
        # With small integers every sum is exact in any order.
        generator = np.random.default_rng(0)
        a, b = (generator.integers(-3, 4, shape, np.int8) for shape in ((m, k), (k, n)))
        self._operands = [rt.upload(a.astype(types.a)), rt.upload(b.astype(types.b))]
        left, right = self._operands
        self._problem = describe(left, right, rt.empty((m, n), types.c))
        # One wrong sum shows in the product with a random vector, which the host can afford.
        probe = generator.integers(1, 1000, n).astype(np.float64)
        unrounded = describe(left, right, out := rt.empty((m, n), types.sums))
        choose.make_plan(rt, unrounded).run(left, right, out)
        sums = rt.download(out)
        with np.errstate(all="ignore"):
            self._require_equal(sums @ probe, a @ (b @ probe))
            self._expected = sums.astype(types.c)

        plan = choose.make_plan(rt, self._problem)
        self.before = self.after = self._time(plan, hopeless=float("inf"))
        """Seconds: as matmul ran at the start, and with the best strategy found since."""
        self.description = next(each.detail for each in plan.launches if each.label == "matmul")
        self._times: dict[Blocked, float] = {}

    def run(self, deadline: float) -> Iterator[Trial]:
        """Try candidates while there is time, by `time.monotonic`, to expect one to finish."""
        start = time.monotonic()
        for count, strategy in enumerate(self._candidates()):
            now = time.monotonic()
            if now + (now - start) / max(count, 1) >= deadline:
                break
            yield self.attempt(strategy)
        # The next search needs the memory.
        self._operands.clear()
        del self._expected

    def attempt(self, strategy: Blocked) -> Trial:
        """Build, check and time one candidate."""
        try:
            choice = choose.with_splits(self.rt, self._problem, strategy)
            plan = choose.plan_with(self.rt, self._problem, choice)
            seconds = self._time(plan, hopeless=HOPELESS * self.after)
        except (BuildError, UnfitError):
            return Trial(strategy, None, "does not build")
        except (self.rt.cl.Error, MemoryError):
            return Trial(strategy, None, "does not launch")
        except _WrongResultError:
            return Trial(strategy, None, "wrong result")
        self._times[strategy] = seconds
        if seconds * MIN_GAIN < self.after and str(strategy) != self.description:
            tuned.save(self.rt.info, tuned.Result(self.dtype, self.sizes, strategy))
            forget_plans()
            self.after, self.description = seconds, str(strategy)
        return Trial(strategy, seconds)

    def _time(self, plan: Plan, hopeless: float) -> float:
        """The median time of a plan's kernels, once their result has been checked."""
        rt, (a, b) = self.rt, self._operands
        unwritten = np.iinfo(np.int32).max if self._types.widens_bytes else np.nan
        out = rt.upload(np.full(self.sizes[:2], unwritten, self._types.c))
        plan.run(a, b, out)
        self._require_equal(rt.download(out), self._expected)
        times: list[float] = []
        while len(times) < MIN_RUNS or (len(times) < MAX_RUNS and sum(times) < ENOUGH_SECONDS):
            times.append(rt.measure(lambda: plan.run(a, b, out)))
            if min(times) > hopeless:
                break
        return statistics.median(times)

    def _require_equal(self, found: HostArray, expected: HostArray) -> None:
        if not np.array_equal(found, expected):
            raise _WrongResultError(f"matmul gives a wrong result on {self.rt.info.name}")

    def _candidates(self) -> Iterator[Blocked]:
        """The likeliest strategies, and then untried neighbours of the fastest that has any."""
        shuffle = random.Random(0).shuffle
        tried: set[Blocked] = set()

        def is_new(strategy: Blocked) -> bool:
            is_sound = choose.fits(self.rt, self._types, strategy)
            return strategy not in tried and is_sound and strategy.suits(self._problem)

        for strategy in filter(is_new, self._seeds()):
            tried.add(strategy)
            yield strategy
        while True:
            ranking = sorted(self._times, key=self._times.__getitem__)
            fresh = (list(filter(is_new, neighbours(strategy))) for strategy in ranking)
            if not (options := next(filter(None, fresh), None)):
                return
            shuffle(options)
            tried.add(options[0])
            yield options[0]

    def _seeds(self) -> Iterator[Blocked]:
        for strategy, _ in choose.ranked(self.rt, self._problem):
            if isinstance(strategy, Blocked):
                yield strategy
        yield from (strategy for strategy, _ in choose.table(self.rt, self._types))
        if self.rt.info.is_gpu:  # another family's favourite may suit this GPU better
            for other in (defaults.MALI, *defaults.MALI_MODELS.values(), defaults.DESKTOP):
                yield other.blocked[self._types.sums.itemsize][0][0]


class _WrongResultError(RuntimeError):
    pass


def neighbours(strategy: Blocked) -> Iterator[Blocked]:
    """The strategies one step away, sound or not."""
    parameters = asdict(strategy)
    for name, value in parameters.items():
        if isinstance(value, bool):
            values: set[int] = {not value}
        elif name == "registers":
            values = {0} if value else set()
        elif name == "stages":
            values = {value - 1, value + 1}
        else:
            values = {value * 2, value // 2} | ({value - 1, value + 1} if name == "m0" else set())
        for other in sorted(values):
            yield replace(strategy, **{name: other})
    # A tile that grows with its work-items' share keeps the size of its group.
    for tile, share in (("tile_m", "m0"), ("tile_n", "n0")):
        if tile in parameters:
            for times, over in ((2, 1), (1, 2)):
                changes = {name: parameters[name] * times // over for name in (tile, share)}
                yield replace(strategy, **changes)
