"""The file of tuning results, as it is stored, copied, edited and damaged."""

import dataclasses
import json
import re
from pathlib import Path

import pytest
from matmul_checks import types_named

from arrayarm._cl.matmul import tuned
from arrayarm._cl.matmul.mma import TiledMma
from arrayarm._cl.matmul.registers import Native, Reshaped
from arrayarm._cl.matmul.teams import TiledTeams
from arrayarm._cl.matmul.tensor import TiledTensor
from arrayarm._cl.runtime import DeviceInfo

STORED = Path(__file__).with_name("tuning_v1.json").read_text()
BOARD = DeviceInfo(
    "Mali-G610 r0p0",
    "ARM",
    "2.1 (OpenCL 2.1)",
    "mali",
    True,
    False,
    256,
    1 << 15,
    1 << 28,
    4,
    True,
    1 << 31,
)
CARD = dataclasses.replace(
    BOARD, name="NVIDIA H100", driver="580.65 (OpenCL 3.0 CUDA)", local_bytes=48 << 10
)
LARGE = Reshaped(4, 8, 2, 4, 8, band=2, h0=16, interleave_b=True, v0=8, transpose_a=True)
SMALL = Native(2, 4, 4, 8, 8)
SINGLE, DOUBLE = tuned.types_of("float32"), tuned.types_of("float64")
NEW = tuned.Result("float32", (256, 64, 128), Native(8, 4, 2, 4, 4))

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(tuned, "_loaded", {})
    (tmp_path / "arrayarm").mkdir()
    return tmp_path / "arrayarm" / "tuning.json"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_version_1_is_read(file, encoding):
    file.write_text(STORED, encoding, newline="\r\n")
    assert tuned.load(BOARD) == [
        ("float32", (1024,) * 3, LARGE),
        ("float32", (256, 64, 128), SMALL),
    ]
    assert tuned.load(CARD) == [("float64", (4096,) * 3, TiledMma(128, 128, 8, 8, 8))]


def test_other_spaces_and_decimal_points_change_nothing(file):
    text = STORED.replace("G610 r0p0", "G610\N{NO-BREAK SPACE}r0p0 ").replace(": 4,", ": 4.0,")
    file.write_text(text, "utf-8")
    assert [str(result.strategy) for result in tuned.load(BOARD)] == [str(LARGE), str(SMALL)]


def test_results_serve_nearby_shapes_on_the_same_device_and_driver(file):
    file.write_text(STORED)
    twin = dataclasses.replace(BOARD, global_bytes=1 << 33)
    assert tuned.nearest(twin, SINGLE, (900, 5000, 1100)) == LARGE
    assert tuned.nearest(twin, SINGLE, (300, 50, 128)) == SMALL
    assert tuned.nearest(twin, SINGLE, (5000, 16, 1024)) is None
    assert tuned.nearest(twin, DOUBLE, (1024, 1024, 1024)) is None
    assert tuned.load(dataclasses.replace(BOARD, driver="3.0")) == []


def test_narrow_dtypes_join_a_file_from_before_them(file):
    file.write_text(STORED)
    old, sizes = tuned.load(CARD), (4096,) * 3
    new = {
        "float16": TiledTensor(128, 64, 32, 8, 8),
        "bfloat16": TiledTeams(128, 256, 32, 2, 64, stages=6),
        "int8": TiledTensor(128, 128, 64, 8, 16),
    }
    for dtype, strategy in new.items():
        tuned.save(CARD, tuned.Result(dtype, sizes, strategy))
    assert json.loads(file.read_text())["version"] == 1
    assert tuned.load(CARD)[:1] == old
    assert len(tuned.load(BOARD)) == 2
    for names, entry in [
        ("float16 float16 float16", "float16"),
        ("bfloat16 bfloat16 float32", "bfloat16"),
        ("uint8 int8 int32", "int8"),
        ("int8 int8 int8", None),
        ("float16 bfloat16 float32", None),
        ("float16 float32 float32", None),
    ]:
        assert tuned.nearest(CARD, types_named(names), sizes) == new.get(entry)


def test_no_file_is_no_fault():
    assert tuned.load(BOARD) == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not valid JSON"),
        (STORED[:200], "line"),
        ("[]", '"version" is missing'),
        ("[" * 100_000, "nested too deeply"),
        ('{"version": 1, "devices": [3]}', '"device" is missing'),
        ('{"version": 2}', "version 2.*upgrade arrayarm"),
        (STORED.replace('"m0": 4', '"m0": 0'), "m0 must be an integer"),
        (STORED.replace('"m0": 4', '"m0": "4; }"'), "m0 must be an integer"),
        (STORED.replace('"m0": 4', '"m0": 4.5'), "m0 must be an integer"),
        (STORED.replace('"m0": 4', '"m0": true'), "m0 must be an integer"),
        (STORED.replace('"m0": 4', '"m0": 4000'), "must be at most"),
        (STORED.replace('"m0": 4', '"m0": 4, "m0": 2'), "two values"),
        (STORED.replace('"m0": 4,', ""), "reshaped needs m0"),
        (STORED.replace('"h0"', '"H0"'), "no parameter 'H0'"),
        (STORED.replace("true", '"yes"'), "true or false"),
        (STORED.replace('"group_m": 4', '"group_m": 64'), "at most 256 on this device"),
        (STORED.replace('"native"', '"fast"'), "'fast' is not one of"),
        (STORED.replace("float32", "int16"), "'int16' is not one of"),
        (STORED.replace("[256, 64, 128]", "[256, 0, 128]"), "three positive integers"),
    ],
    ids=lambda each: each if len(each) < 40 else "",
)
def test_a_faulty_file_gives_one_warning_and_the_defaults(file, text, cause):
    file.write_text(text)
    with pytest.warns(RuntimeWarning, match=f"{re.escape(str(file))}.*{cause}") as caught:
        assert tuned.nearest(BOARD, SINGLE, (1024, 1024, 1024)) is None
        assert tuned.nearest(BOARD, SINGLE, (256, 64, 128)) is None
        assert tuned.nearest(CARD, SINGLE, (256, 64, 128)) is None
    assert len(caught) == 1


def test_saving_replaces_one_result_and_keeps_the_rest(file):
    text = STORED.replace("tiled_mma", "unknown here")
    file.write_text(text)
    assert tuned.nearest(BOARD, SINGLE, NEW.sizes) == SMALL
    tuned.save(BOARD, NEW)
    assert [result.strategy for result in tuned.load(BOARD)] == [LARGE, NEW.strategy]
    assert json.loads(text)["devices"][1] in json.loads(file.read_text())["devices"]
    assert list(file.parent.iterdir()) == [file]


@pytest.mark.parametrize(
    "text", [STORED[:200], STORED.replace('"m0": 4', '"m0": 0')], ids=["cut", "edited"]
)
def test_saving_keeps_a_copy_of_a_faulty_file(file, text):
    file.write_text(text)
    tuned.save(BOARD, NEW)
    assert tuned.load(BOARD) == [NEW]
    assert file.with_name("tuning.json.damaged").read_text() == text


def test_a_newer_format_is_never_overwritten(file):
    file.write_text('{"version": 2}')
    for attempt in (tuned.check_writable, lambda: tuned.save(BOARD, NEW)):
        with pytest.raises(ValueError, match="will not overwrite"):
            attempt()
    assert file.read_text() == '{"version": 2}'


def test_a_failed_write_leaves_the_old_file(file, monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    file.write_text(STORED)
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(OSError, match=r"No space left.*XDG_CACHE_HOME"):
        tuned.save(BOARD, NEW)
    assert file.read_text() == STORED
    assert list(file.parent.iterdir()) == [file]
