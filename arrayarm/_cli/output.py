"""Progress on the terminal, and the files that commands write."""

import os
import sys
from pathlib import Path


def show_progress(text: str) -> None:
    """On one line of a terminal, or else a line each. No text clears it."""
    if sys.stderr.isatty():
        print(f"\r\x1b[K{text[:79]}", end="", file=sys.stderr, flush=True)
    elif text:
        print(text, file=sys.stderr, flush=True)


def require_writable(path: Path) -> None:
    """Refuse now what would otherwise fail only after the whole run."""
    try:
        if path.is_fifo():  # opening it would wait for a reader, and closing it would end that
            return
        is_new = not os.path.lexists(path)
        path.open("a").close()
        if is_new:
            path.unlink()
    except OSError as error:
        raise ValueError(
            f"cannot write {path} ({error.strerror}); name a file in a writable folder"
        ) from None
