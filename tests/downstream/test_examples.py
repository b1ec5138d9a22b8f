"""The programs in examples/, run as a user runs them."""

import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from downstream_checks import sample
from matplotlib.image import imread

import arrayarm as xp

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Run an example in this process, which has its imports and kernels already."""
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        return stop.value.code, capsys.readouterr().out

    return run


def test_nearest_neighbours_on_cpu_and_every_opencl_device(run):
    status, output = run("nearest_neighbours")
    devices = xp.__array_namespace_info__().devices()
    assert status == 0
    assert output.count("agrees with NumPy") == len(devices)
    assert output.count("matmul") >= len(devices)
    for device in devices:
        assert f"{device}: accuracy 9" in output


def test_nearest_neighbours_of_a_users_files(run, device):
    rows = sample(9000, 8)
    rows[5] = 0
    np.save("rows.npy", np.asfortranarray(rows.astype(">f8")))
    np.save("labels.npy", np.arange(9000).astype(str))
    np.save("queries.npy", 3 * rows[[8999, 7]])
    files = ["--data", "rows.npy", "--labels", "labels.npy", "--queries", "queries.npy"]
    status, output = run("nearest_neighbours", "--device", device, *files)
    assert status == 0
    assert f"{device}: labels ['8999' '7']" in output


@pytest.fixture
def classify(run):
    """Classify rows by themselves, which finds each one's own label."""

    def classify(rows, labels, truth, device="cpu"):
        for name, array in {"rows": rows, "labels": labels, "truth": truth}.items():
            np.save(name, array)
        known = ["--data", "rows.npy", "--labels", "labels.npy"]
        asked = ["--queries", "rows.npy", "--query-labels", "truth.npy"]
        return run("nearest_neighbours", "--device", device, *known, *asked)

    return classify


@pytest.mark.parametrize(
    ("scale", "stored"),
    [(1e-50, "f8"), (1e-310, "f8"), (1e300, "f8"), (1e-30, "f4"), (1e30, "f4"), (1e18, "i8")],
)
def test_nearest_neighbours_at_any_scale(classify, device, scale, stored):
    rows = sample(40, 8).astype("f8")
    rows[::2] *= scale
    rows[1::2] *= 100
    status, output = classify(rows.astype(stored), np.arange(40), np.arange(40), device)
    assert status == 0
    assert output.count("accuracy 100.00%") == 2


@pytest.mark.parametrize(
    ("labels", "truth"),
    [
        (np.array([1, 2], "u1"), np.array([1, 2], ">i8")),
        (np.array([1, 2]), np.array([1, 2], "f4")),
        (np.array([0.5, 2], "f4"), np.array([0.5, 2])),
        (np.array(["cat", "bé"]), np.array([b"cat", "bé".encode()])),
        (np.array(["cat", "dog"], "U3"), np.array(["cat", "dog"], "U9")),
    ],
)
def test_nearest_neighbours_compares_labels_of_unlike_dtypes(classify, labels, truth):
    status, output = classify(np.eye(2), labels, truth)
    assert status == 0
    assert output.count("accuracy 100.00%") == 2


@pytest.mark.parametrize(
    ("labels", "truth", "message"),
    [
        (np.array([1, 2]), np.array(["1", "2"]), "one dtype"),
        (np.array([b"1", b"2"]), np.array([1.0, 2.0]), "one dtype"),
        (np.array([0.1, 0.2], "f4"), np.array([0.1, 0.2]), "one dtype"),
        (np.array([2**53 + 1, 0]), np.array([2.0**53, 0]), "one dtype"),
        (np.zeros(2, "i4,i4"), np.zeros(2, "i4,i4,i4"), "one dtype"),
        (np.array([1.0, 2.0]), np.array([1.0, np.nan]), "NaN"),
    ],
)
def test_nearest_neighbours_refuses_labels_it_cannot_compare(classify, labels, truth, message):
    assert message in classify(np.eye(2), labels, truth)[0]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (None, "cannot read rows.npy"),
        (b"1,2\n3,4\n", "not a usable .npy file"),
        (np.array([[{}]]), "not a usable .npy file"),
        (np.array([["a"]]), "real numbers"),
        (np.ones(4), "a row for each sample"),
        (np.ones((0, 3)), "a row for each sample"),
        (np.full((4, 2), np.nan), "NaN"),
        (np.ones((5, 2)), "5 labels"),
    ],
)
def test_nearest_neighbours_explains_bad_files(rows, message, run):
    if isinstance(rows, bytes):
        Path("rows.npy").write_bytes(rows)
    elif rows is not None:
        np.save("rows.npy", rows)
    np.save("labels.npy", np.arange(4))
    files = ["--data", "rows.npy", "--labels", "labels.npy"]
    status, _ = run("nearest_neighbours", "--device", "cpu", *files)
    assert message in status


@pytest.mark.parametrize("name", sorted(path.stem for path in EXAMPLES.glob("*.py")))
def test_an_unknown_device_is_explained(name, run):
    status, _ = run(name, "--device", "abacus")
    assert "abacus" in status


def test_kmeans(run, device):
    status, output = run("kmeans", "--device", device, "--points", 2000)
    assert status == 0
    # The points scatter with unit variance in each of 16 columns.
    assert float(output.split(f"{device}: error ")[1].split()[0]) == pytest.approx(16, abs=0.5)


def test_embedding_search(run, device):
    sizes = ["--embeddings", 2000, "--columns", 100, "--queries", 20]
    status, output = run("embedding_search", "--device", device, *sizes)
    assert not status
    assert f"2,000 synthetic embeddings of 100 numbers on {device}" in output
    rows = {row[0]: row for row in map(str.split, output.splitlines()) if "MB" in row}
    memory = {dtype: float(row[1]) for dtype, row in rows.items()}
    assert memory == {"float32": 0.8, "float16": 0.4, "int8": 0.2}
    recall = {dtype: float(row[-1].rstrip("%")) for dtype, row in rows.items()}
    assert recall["float32"] == 100
    assert recall["float16"] >= 99
    assert recall["int8"] >= 95


def test_pca_pipeline(run, device):
    status, output = run("pca_pipeline", "--device", device, "--plot", "digits.png")
    assert status == 0
    assert f"{device}: accuracy 9" in output
    assert imread("digits.png").std() > 0.05


def test_dask_neighbours(device):
    command = [sys.executable, EXAMPLES / "dask_neighbours.py", "--device", str(device)]
    output = subprocess.check_output(command, text=True, timeout=300)
    assert f"2 workers on {device}: accuracy 9" in output
