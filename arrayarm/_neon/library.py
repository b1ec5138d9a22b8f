"""Loads the C library and chooses its instruction set."""

import functools
import os
from collections.abc import Callable
from typing import Any, NamedTuple

from . import _declarations, memory, openblas, pool  # type: ignore[attr-defined]

FILE_NAME = "libarrayarm.so"
_INSTRUCTION_SETS = ("neon", "avx512", "avx2", "portable")

ffi = _declarations.ffi


class Library(NamedTuple):
    ffi: Any
    lib: Any
    isa: str


@functools.cache
def load() -> Library:
    """The library, set up from the environment. A bad setting raises at every call."""
    lib = open_library()
    isa = choose_isa(os.environ.get("ARRAYARM_ISA", ""), available_isas())
    plan = pool_plan()
    lib.aa_isa_select(isa.encode())
    lib.aa_set_cache_sizes(*plan.caches)
    lib.aa_pool_set_cores(plan.cores, len(plan.cores))
    lib.aa_pool_set_width(plan.threads)
    lib.aa_block_set_cache_limit(memory.cache_limit(memory.usable_bytes()))
    if plan.threads > 1:
        openblas.shorten_idle_spinning()
    return Library(ffi, lib, ffi.string(lib.aa_isa_name()).decode())


@functools.cache
def open_library() -> Any:
    """Map the library. This reads no settings and starts no threads."""
    return ffi.dlopen(library_path())


@functools.cache
def pool_plan() -> pool.Plan:
    return pool.plan(os.environ, os.sched_getaffinity(0))


def available_isas() -> list[str]:
    """The instruction sets that this processor runs, best first."""
    return _names(open_library().aa_isa_available)


def features_in_use() -> list[str]:
    """The processor's features that products of 8-bit and 16-bit operands use."""
    return _names(load().lib.aa_matmul_feature)


def _names(name_at: Callable[[int], Any]) -> list[str]:
    names: list[str] = []
    while name := name_at(len(names)):
        names.append(ffi.string(name).decode())
    return names


def choose_isa(setting: str, available: list[str]) -> str:
    name = setting.strip().lower() or available[0]
    if name not in available:
        known = name in _INSTRUCTION_SETS
        fault = "is not supported by this processor" if known else "is not an instruction set"
        raise ValueError(
            f"ARRAYARM_ISA={setting!r} {fault}; unset it or use one of: {', '.join(available)}"
        )
    return name


def library_path() -> str:
    # Both are products of the build, and lie together in an installation and in a build folder.
    return os.path.join(os.path.dirname(str(_declarations.__file__)), FILE_NAME)
