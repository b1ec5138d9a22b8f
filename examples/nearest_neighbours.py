"""Classify by the nearest neighbour in cosine similarity, on every device, and check with NumPy.

The data is scikit-learn's digits unless you give your own .npy files.
"""

import argparse
import sys
import time
import warnings
from collections import Counter

import numpy as np

import arrayarm

# Rows compared at once, which bounds the table of similarities whatever the size of the data.
QUERY_BLOCK = 4096
TRAIN_BLOCK = 8192


def unit_rows(x):
    """The rows of `x` scaled to length one. A row of zeros stays as it is."""
    xp = x.__array_namespace__()
    lengths = xp.linalg.vector_norm(x, axis=1, keepdims=True)
    return x / xp.where(lengths == 0, 1.0, lengths)


def nearest(train, queries):
    """For each query, the index of the most similar training row. Any Array API library will do."""
    xp = train.__array_namespace__()
    train, queries = unit_rows(train), unit_rows(queries)
    answers = []
    for first in range(0, queries.shape[0], QUERY_BLOCK):
        block = queries[first : first + QUERY_BLOCK, :]
        best = xp.full(block.shape[0], -xp.inf, dtype=block.dtype, device=block.device)
        index = xp.full(block.shape[0], 0, dtype=xp.int64, device=block.device)
        for start in range(0, train.shape[0], TRAIN_BLOCK):
            similarity = block @ train[start : start + TRAIN_BLOCK, :].T
            top = xp.max(similarity, axis=1)
            index = xp.where(top > best, xp.argmax(similarity, axis=1) + start, index)
            best = xp.maximum(best, top)
        answers.append(index)
    return xp.concat(answers)


def read_npy(path):
    try:
        with open(path, "rb") as file:
            return np.lib.format.read_array(file)
    except OSError as error:
        sys.exit(f"cannot read {path}: {error.strerror or error}")
    except (ValueError, MemoryError) as error:
        sys.exit(f"{path} is not a usable .npy file ({error}); write it with numpy.save")


def read_rows(path):
    rows = read_npy(path)
    if rows.dtype.kind not in "biuf":
        sys.exit(f"{path} must hold real numbers, not {rows.dtype}")
    if rows.ndim != 2 or rows.size == 0:
        sys.exit(f"{path} must be a matrix with a row for each sample, not of shape {rows.shape}")
    if not np.isfinite(rows).all():
        sys.exit(f"{path} holds NaN or infinity; remove those rows")
    # Only a row's direction counts, so bring each near 1, where float32 can hold its squares.
    rows = rows.astype(np.result_type(rows.dtype, np.float32), copy=False)
    _, exponents = np.frexp(np.abs(rows).max(axis=1, keepdims=True))
    return np.ldexp(rows, -exponents).astype(np.float32, copy=False)


def read_labels(path, rows):
    labels = read_npy(path)
    if labels.shape != (len(rows),):
        sys.exit(f"{path} must hold {len(rows)} labels, one per row, not the shape {labels.shape}")
    if (labels != labels).any():
        sys.exit(f"{path} holds NaN, which equals no label; remove those rows")
    return labels


def comparable(labels, truth):
    """The two sets of labels, in dtypes under which equal labels compare equal."""
    kinds = {labels.dtype.kind, truth.dtype.kind}
    if kinds == {"S", "U"}:
        return [np.strings.encode(x) if x.dtype.kind == "U" else x for x in (labels, truth)]
    if kinds <= set("biufc"):
        # 0.1 in float32 is not 0.1 in float64, so each floating dtype must hold every label.
        floating = [x.dtype for x in (labels, truth) if x.dtype.kind in "fc"]
        distinct = [np.unique(x) for x in (labels, truth)]
        with warnings.catch_warnings(action="ignore"):
            if all(x.astype(dtype).tolist() == x.tolist() for x in distinct for dtype in floating):
                return labels, truth
    elif labels.dtype == truth.dtype or (len(kinds) == 1 and kinds != {"V"}):
        return labels, truth
    sys.exit(
        f"labels of {labels.dtype} cannot be compared with query labels of {truth.dtype}; "
        "save both with one dtype"
    )


def load(options):
    """Training rows and labels, then queries and their labels, which may be None."""
    if options.data:
        rows = read_rows(options.data)
        labels = read_labels(options.labels, rows)
    else:
        try:
            from sklearn.datasets import load_digits
        except ImportError:
            sys.exit("the digits need scikit-learn: install it, or pass --data and --labels")
        rows, labels = load_digits(return_X_y=True)
        rows = rows.astype(np.float32)
    if options.queries:
        queries = read_rows(options.queries)
        if queries.shape[1] != rows.shape[1]:
            sys.exit(f"the queries have {queries.shape[1]} columns, but the data {rows.shape[1]}")
        truth = None
        if options.query_labels:
            labels, truth = comparable(labels, read_labels(options.query_labels, queries))
        return rows, labels, queries, truth
    if len(rows) < 2:
        sys.exit("one row cannot be split into training rows and queries; pass --queries")
    held_out = np.arange(len(rows)) % 4 == 0
    return rows[~held_out], labels[~held_out], rows[held_out], labels[held_out]


def count_worse(train, queries, found, expected):
    """How many neighbours are less similar than NumPy's by more than float32 can tell apart."""
    differ = found != expected
    queries, ours, theirs = (
        unit_rows(rows.astype(np.float64))
        for rows in (queries[differ], train[found[differ]], train[expected[differ]])
    )
    rounding = 8 * np.finfo(np.float32).eps * np.sqrt(train.shape[1])
    return np.count_nonzero(~(np.vecdot(queries, theirs - ours) <= rounding))


def timed(train, queries):
    start = time.perf_counter()
    # Reading the result on the host waits for the device.
    found = np.from_dlpack(nearest(train, queries), device="cpu")
    return found, 1000 * (time.perf_counter() - start)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="one device, such as cpu or opencl (default: all)")
    parser.add_argument("--data", metavar="NPY", help="a matrix with a row for each sample")
    parser.add_argument("--labels", metavar="NPY", help="a label for each row of --data")
    parser.add_argument("--queries", metavar="NPY", help="default: hold out every fourth row")
    parser.add_argument("--query-labels", metavar="NPY", help="the true labels of --queries")
    options = parser.parse_args()
    if bool(options.data) != bool(options.labels):
        parser.error("--data and --labels go together")
    if options.query_labels and not options.queries:
        parser.error("--query-labels needs --queries")
    return options


def find_devices(name):
    if name is None:
        return arrayarm.__array_namespace_info__().devices()
    try:
        return [arrayarm.empty(0, device=name).device]
    except (ValueError, RuntimeError) as error:
        sys.exit(str(error))


def main():
    options = parse_arguments()
    devices = find_devices(options.device)
    train, labels, queries, truth = load(options)
    print(f"{len(queries)} queries, {len(train)} training rows, {train.shape[1]} columns")

    def outcome(found):
        if truth is None:
            return f"labels {np.array2string(labels[found], threshold=10)}"
        return f"accuracy {np.mean(labels[found] == truth):.2%}"

    timed(train, queries)
    expected, milliseconds = timed(train, queries)
    print(f"\nNumPy: {outcome(expected)}, {milliseconds:.2f} ms")
    failed = False
    for device in devices:
        arrays = [arrayarm.asarray(rows, device=device) for rows in (train, queries)]
        with arrayarm.profile() as profile:
            _, first = timed(*arrays)
        found, milliseconds = timed(*arrays)
        worse = count_worse(train, queries, found, expected)
        failed |= worse > 0
        kernels = Counter(event.name for event in profile.events if event.kind == "kernel")
        print(f"\n{device}: {outcome(found)}, {milliseconds:.2f} ms (first run {first:.0f} ms)")
        print(f"  DIFFERS from NumPy on {worse} queries" if worse else "  agrees with NumPy")
        print("  kernels:", ", ".join(f"{name} x{count}" for name, count in kernels.items()))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
