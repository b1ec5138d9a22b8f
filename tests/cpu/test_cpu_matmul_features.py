"""Which kernels multiply narrow operands, on the processor that runs the tests."""

import os
from pathlib import Path

import numpy as np
import pytest
from matrices import matmul, reports_of, whole_numbers

from arrayarm._neon import library

# Under qemu, /proc/cpuinfo describes the host.
EMULATED = {
    "cortex-a53": set(),
    "cortex-a76": {"asimddp"},
    "max": {"asimddp", "i8mm", "asimdfhm"},
}
USEFUL = {
    "neon": {"asimddp", "i8mm", "asimdfhm"},
    "avx512": {"f16c", "avx512_vnni"},
    "avx2": {"f16c", "avx_vnni"},
    "portable": set(),
}


def expected_features():
    core = os.environ.get("QEMU_CPU", "").partition(",")[0]
    present = EMULATED[core] if core else set(Path("/proc/cpuinfo").read_text().split())
    return present & USEFUL[library.load().isa]


def expected_for_bytes(features, sign):
    """The instructions of the tile and of the dot kernels."""
    isa = library.load().isa
    if isa == "portable":
        return "", ""
    if isa != "neon":
        return ("vpdpbusd" if features - {"f16c"} else "vpmaddwd",) * 2
    if "asimddp" not in features:
        return "smlal", f"{sign}mull"
    return f"{sign}mmla" if "i8mm" in features else f"{sign}dot", f"{sign}dot"


def instruction_of(a, b, dtype):
    assert np.array_equal(matmul(a, b, dtype), a.astype(dtype) @ b.astype(dtype))
    (report,) = reports_of(a, b, dtype)
    return report.detail.partition(" by ")[2]


def check_instructions(features):
    assert set(library.features_in_use()) == features
    for dtype, sign in [("int8", "s"), ("uint8", "u")]:
        x, y = whole_numbers((70, 70), dtype, 1), whole_numbers((70, 70), dtype, 2)
        tile, dots = expected_for_bytes(features, sign)
        assert instruction_of(x[:9], y, np.int32) == tile
        for a, b in [(x, y[0]), (x[0], y), (x[0], y[0]), (x, y[:, :3]), (x[:3], y.T)]:
            assert instruction_of(a, b, np.int32) == dots
        assert not instruction_of(x[:9], y, dtype)
    x = whole_numbers((9, 70), "float16")
    assert instruction_of(x, x[0], np.float32) == ("fmlal" if "asimdfhm" in features else "")


@pytest.fixture
def withhold():
    lib = library.load().lib
    yield lambda feature: lib.aa_matmul_withhold_feature(feature.encode())
    lib.aa_matmul_withhold_feature(library.ffi.NULL)


def test_the_best_kernels_run_and_then_those_of_each_lesser_processor(withhold):
    features = expected_features()
    check_instructions(features)
    for feature in ("i8mm", "asimdfhm", "asimddp", "avx512_vnni", "avx_vnni"):
        if feature in features:
            withhold(feature)
            features.remove(feature)
            check_instructions(features)
