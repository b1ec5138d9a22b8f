"""What Linux says of the board and its processor."""

import os
import platform
from pathlib import Path


def describe() -> str:
    """The board's name if it has one, or else the processor's."""
    board = Path("/proc/device-tree/model")
    names = [board.read_text().strip("\0\n")] if os.access(board, os.R_OK) else []
    names += _processor_fields("model name")
    return ", ".join([*names[:1], platform.machine()])


def features() -> list[str]:
    """The extensions of the instruction set, by the kernel's names for them."""
    return sorted(
        {name for line in _processor_fields("Features", "flags") for name in line.split()}
    )


def _processor_fields(*keys: str) -> list[str]:
    processors = Path("/proc/cpuinfo")
    lines = processors.read_text().splitlines() if os.access(processors, os.R_OK) else []
    fields = (line.partition(":") for line in lines)
    return [value.strip() for key, _, value in fields if key.strip() in keys]
