"""Compilation on other threads, and a word to a user who is kept waiting for it."""

import os
import sys
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress

# A process that has waited this long for the compiler says so, once, if it has a terminal.
ANNOUNCED_SECONDS = 2.0
# Enough for an expression that is being timed. A long pipeline goes on without the rest.
MOST_AWAITED = 2


class Builder:
    """Its threads end with their builds, since a process with one thread may take shortcuts."""

    def __init__(self, device: str) -> None:
        self._device = device
        self._turns = threading.Semaphore()  # NVIDIA's driver and PoCL compile one at a time anyway
        self._started: set[Hashable] = set()
        self._running: dict[Hashable, threading.Thread] = {}
        self._awaited: list[Hashable] = []
        self._waited = 0.0

    def is_building(self, key: Hashable, build: Callable[[], object], awaited: bool) -> bool:
        """Start a build that is new. False once it has ended, however that was."""
        if key not in self._started:
            self._started.add(key)
            # Never a daemon: a driver that is compiling can crash a process that exits under it.
            thread = threading.Thread(None, self._build, "arrayarm", (key, build), daemon=False)
            self._running[key] = thread
            self._awaited = [each for each in self._awaited if each in self._running]
            if awaited and len(self._awaited) < MOST_AWAITED:
                self._awaited.append(key)
            try:
                thread.start()
            except RuntimeError:  # the process is exiting, or may have no more threads
                del self._running[key]
        return key in self._running

    def _build(self, key: Hashable, build: Callable[[], object]) -> None:
        # A build that fails is repeated by the thread that wants it, which then gets the error.
        with self._turns, suppress(Exception):
            if threading.main_thread().is_alive():
                build()
        del self._running[key]

    def wait(self, key: Hashable | None = None) -> None:
        """For one build, or for all that are awaited."""
        if self._running and threading.current_thread() in tuple(self._running.values()):
            return  # a finalizer on a thread that builds, whose turn the others are waiting for
        for each in tuple(self._awaited) if key is None else (key,):
            thread = self._running.get(each)
            if thread and thread.is_alive():
                with self.holding_up():
                    thread.join()

    @contextmanager
    def holding_up(self) -> Iterator[None]:
        """Around a wait of the user's program for the compiler."""
        notice, start = None, time.perf_counter()
        if self._waited < ANNOUNCED_SECONDS and os.isatty(2):
            notice = threading.Timer(ANNOUNCED_SECONDS - self._waited, self._announce)
            with suppress(RuntimeError):
                notice.start()
        try:
            yield
        finally:
            self._waited += time.perf_counter() - start
            if notice:
                notice.cancel()

    def _announce(self) -> None:
        text = f"arrayarm: compiling kernels for {self._device}. Later runs will reuse them."
        print(text, file=sys.stderr, flush=True)
