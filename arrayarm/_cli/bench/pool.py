"""How a product scales with cores, and what a slowed core adds to a free one."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack

from ..._neon import library, threads
from ..workers import PYTHON, started
from .cases import Case, Settings
from .libraries import OURS
from .processes import Outcome, run_cases
from .results import Row

# The scheduler shares a core equally, so two competitors leave a third of it.
COMPETITORS = 2
_SPIN = "import os, sys\nwhile os.getppid() == int(sys.argv[1]): sum(range(10**6))"

FREE, SLOWED, BOTH = "a free core", "a slowed core", "a free and a slowed core"


def measure(case: Case, settings: Settings) -> Iterator[Row]:
    chosen = library.pool_plan().cores or sorted(os.sched_getaffinity(0))
    cores = list(chosen)[: threads.get_num_threads()]

    def row(label: str, used: Sequence[int]) -> Row:
        outcomes: dict[str, Outcome] = {}
        for name in (OURS, "numpy"):
            _, outcomes[name] = run_cases(name, settings, [case], used)
        return Row("pool", f"{case.name} on {label}", case.flops, outcomes)

    for count in sorted({*(1 << n for n in range(len(cores).bit_length())), len(cores)}):
        yield row("1 core" if count == 1 else f"{count} cores", cores[:count])
    if len(cores) < 2:
        return
    # These two are the least likely to be hardware threads of one core.
    free, slowed = cores[0], cores[max(len(cores) // 2 - 1, 1)]
    with ExitStack() as stack:
        for _ in range(COMPETITORS):
            stack.enter_context(started([*PYTHON, "-c", _SPIN, str(os.getpid())], [slowed]))
        yield row(FREE, [free])
        yield row(SLOWED, [slowed])
        yield row(BOTH, [free, slowed])


def balance(rows: Sequence[Row], name: str) -> float | None:
    """A library's rate on the two cores together, over the sum of its rates on each."""
    times = {row.name.partition(" on ")[2]: row.seconds(name) for row in rows}
    free, slowed, both = (times.get(label) for label in (FREE, SLOWED, BOTH))
    return 1 / both / (1 / free + 1 / slowed) if free and slowed and both else None
