"""How much memory arrays may take, and how much of it is kept for reuse once they are freed."""

import functools
import os

from . import cgroups

# Freed blocks are kept up to this share of the process's memory, and up to this many bytes.
CACHE_SHARE = 1 / 16
CACHE_MAX_BYTES = 1 << 30


@functools.cache
def usable_bytes() -> int:
    """The memory of the machine, or of the container if that has less."""
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min(physical, cgroups.memory_limit() or physical)


def cache_limit(usable: int) -> int:
    return min(int(usable * CACHE_SHARE), CACHE_MAX_BYTES)
