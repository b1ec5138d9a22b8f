"""Which library is calling, for the few that need an answer of their own."""

import sys


def calling_module(depth: int) -> str:
    """The name of the module whose code is `depth` calls above the function that asks."""
    try:
        return str(sys._getframe(depth + 1).f_globals.get("__name__"))
    except ValueError:  # a thread that C code started
        return ""
