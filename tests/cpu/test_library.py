"""Loading the C library, and the memory that results live in."""

import ctypes
import gc
import os
import platform
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import arrayarm as xp
from arrayarm._neon import library, memory

MIB = 1 << 20
BYTE = np.dtype(np.uint8)


def empty(shape, dtype):
    return np.asarray(xp.empty(shape, dtype=dtype, device="cpu"))


def address(x):
    return x.ctypes.data


@pytest.fixture
def lib():
    """The library, with an empty block cache of 16 MiB."""
    gc.collect()
    lib = library.load().lib
    lib.aa_block_set_cache_limit(0)
    lib.aa_block_set_cache_limit(16 * MIB)
    yield lib
    lib.aa_block_set_cache_limit(memory.cache_limit(memory.usable_bytes()))


def test_the_best_instruction_set_comes_first():
    expected = ["portable"]
    if platform.machine() == "aarch64":
        expected.insert(0, "neon")
    elif platform.machine() == "x86_64":
        flags = set(Path("/proc/cpuinfo").read_text().split())
        if flags >= {"avx2", "fma"}:
            expected.insert(0, "avx2")
        if flags >= {"avx512f", "avx512dq", "avx512bw", "avx512vl"}:
            expected.insert(0, "avx512")
    assert library.available_isas() in (expected, expected[:1])  # as built with -Donly_isa


@pytest.mark.parametrize(("setting", "isa"), [("", "avx2"), (" Portable", "portable")])
def test_choosing_an_instruction_set(setting, isa):
    assert library.choose_isa(setting, ["avx2", "portable"]) == isa


@pytest.mark.parametrize(
    ("setting", "fault"),
    [("avx512", "not supported"), ("neon", "not supported"), ("fast", "not an instruction set")],
)
def test_an_instruction_set_out_of_reach_is_refused(setting, fault):
    with pytest.raises(ValueError, match=f"ARRAYARM_ISA='{setting}' is {fault}.*avx2, portable"):
        library.choose_isa(setting, ["avx2", "portable"])


@pytest.mark.parametrize("shape", [(), (0, 5), (3, 5), (MIB // 8,), (513, 1021)])
def test_empty_is_a_plain_writable_array(shape):
    x = empty(shape, np.dtype(np.float64))
    assert (type(x), x.shape, x.dtype) == (np.ndarray, shape, np.float64)
    assert x.flags.carray
    x[...] = 2.5
    assert (x == 2.5).all()


def test_a_freed_block_is_reused(lib):
    first = address(empty((4 * MIB,), BYTE))
    assert first % (2 * MIB) == 0
    assert lib.aa_block_cached_bytes() == 4 * MIB
    again = empty((4 * MIB - 1000,), BYTE)
    assert (address(again), lib.aa_block_cached_bytes()) == (first, 0)


@pytest.mark.parametrize("size", [2 * MIB, 4 * MIB + 1])
def test_a_block_of_another_size_is_not_reused(lib, size):
    first = address(empty((4 * MIB,), BYTE))
    assert address(empty((size,), BYTE)) != first


def test_a_view_keeps_its_block(lib):
    view = empty((2 * MIB,), BYTE)[5:10]
    view[:] = 7
    gc.collect()
    empty((2 * MIB,), BYTE)[:100] = 0
    assert view.tolist() == [7] * 5


def test_the_cache_is_bounded(lib):
    blocks = [empty((2 * MIB,), BYTE) for _ in range(20)]
    blocks.clear()
    assert lib.aa_block_cached_bytes() == 16 * MIB
    empty((17 * MIB,), BYTE)
    assert lib.aa_block_cached_bytes() == 16 * MIB


@pytest.mark.parametrize(("gibibytes", "limit"), [(1, 64 * MIB), (8, 512 * MIB), (512, 1024 * MIB)])
def test_the_cache_scales_with_the_machine(gibibytes, limit):
    assert memory.cache_limit(gibibytes << 30) == limit


@pytest.mark.parametrize("length", [1 << 57, (1 << 61) - 1, 1 << 80])
def test_an_impossible_size_is_a_memory_error(length):
    with pytest.raises(MemoryError, match=f"float32 takes {4 * length:,} bytes"):
        empty((length,), np.dtype(np.float32))


def test_tracemalloc_sees_large_results():
    tracemalloc.start()
    try:
        x = empty((8 * MIB,), BYTE)
        assert tracemalloc.get_traced_memory()[0] >= x.nbytes
    finally:
        tracemalloc.stop()


OPENBLAS_SPIN = """
import ctypes, os, sys
before, at_load = dict(os.environ), []

def note_setting(event, arguments):
    if event == "import" and arguments[0] == "numpy._core._multiarray_umath":
        at_load.append(os.environ.get("OPENBLAS_THREAD_TIMEOUT"))

sys.addaudithook(note_setting)
import {first}, numpy as np, arrayarm as xp
a = np.ones((400, 400)); a @ a; xp.ones(3, device="cpu")
assert (a @ a == 400).all() and os.environ == before
blas = ctypes.CDLL(np._core._multiarray_umath.__file__)
print(blas.openblas_thread_timeout() if hasattr(blas, "openblas_thread_timeout") else at_load[0])
"""
# Where NumPy hides OpenBLAS's functions, the setting can be given only as it loads.
FIRST_IMPORTS = ["arrayarm"]
if hasattr(ctypes.CDLL(np._core._multiarray_umath.__file__), "openblas_thread_timeout"):
    FIRST_IMPORTS.append("numpy")


@pytest.mark.native
@pytest.mark.parametrize("first", FIRST_IMPORTS)
@pytest.mark.parametrize(("setting", "wanted"), [({}, 20), ({"OPENBLAS_THREAD_TIMEOUT": "25"}, 25)])
def test_openblas_spins_briefly_unless_the_user_has_chosen(first, setting, wanted):
    script = OPENBLAS_SPIN.format(first=first)
    environment = {**os.environ, "ARRAYARM_NUM_THREADS": "2", **setting}
    assert int(subprocess.check_output([sys.executable, "-c", script], env=environment)) == wanted
