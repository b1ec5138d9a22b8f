"""Search stored embeddings in float32, float16 and int8, and compare memory, time and recall.

The embeddings are synthetic: random unit vectors that gather round a few hundred topics.
"""

import argparse
import statistics
import sys
import time

import numpy as np

import arrayarm as xp

TOPICS = 300
NEIGHBOURS = 10


def synthetic_embeddings(count, columns):
    random = np.random.default_rng(0)
    topics = random.standard_normal((TOPICS, columns), dtype=np.float32)
    rows = random.standard_normal((count, columns), dtype=np.float32)
    rows += random.choice(topics, count)
    rows /= np.linalg.vector_norm(rows, axis=1, keepdims=True)
    return rows


def encode(x, dtype):
    """For int8, all of `x` shares one scale, which therefore changes no ranking."""
    if dtype == xp.int8:
        x = xp.round(x * (127 / xp.max(xp.abs(x))))
    return xp.astype(x, dtype, copy=False)


def search(table, query):
    """The rows of `table` that are most similar to a float32 query, best first."""
    # The table is read as it is stored. Only the scores are wide.
    wide = xp.int32 if table.dtype == xp.int8 else xp.float32
    scores = xp.matmul(table, encode(query, table.dtype), dtype=wide)
    found = []
    for _ in range(NEIGHBOURS):
        found.append(int(xp.argmax(scores)))
        scores[found[-1]] = xp.iinfo(xp.int32).min
    return found


def measure(table, queries, truths):
    """The median seconds of a search, and the share of the true neighbours that were found."""
    search(table, queries[0, :])  # The first one compiles the kernels.
    seconds, hits = [], 0
    for number, truth in enumerate(truths):
        start = time.perf_counter()
        found = search(table, queries[number, :])
        seconds.append(time.perf_counter() - start)
        hits += np.isin(found, truth).sum()
    return statistics.median(seconds), hits / np.size(truths)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="such as cpu or opencl")
    parser.add_argument("--embeddings", type=int, default=100_000)
    parser.add_argument("--columns", type=int, default=384)
    parser.add_argument("--queries", type=int, default=100)
    options = parser.parse_args()
    if options.embeddings < NEIGHBOURS or options.columns < 1 or options.queries < 1:
        parser.error(f"give at least {NEIGHBOURS} embeddings, one column and one query")
    return options


def main():
    options = parse_arguments()
    try:
        device = xp.empty(0, device=options.device).device
    except (ValueError, RuntimeError) as error:
        sys.exit(str(error))
    print(
        f"{options.embeddings:,} synthetic embeddings of {options.columns} numbers on {device}, "
        f"searched by {options.queries} queries, one at a time"
    )
    rows = synthetic_embeddings(options.embeddings + options.queries, options.columns)
    stored, asked = rows[: options.embeddings], rows[options.embeddings :]
    truths = [np.argpartition(stored @ query, -NEIGHBOURS)[-NEIGHBOURS:].copy() for query in asked]
    singles, queries = (xp.asarray(x, device=device) for x in (stored, asked))

    print(f"\n{'stored as':<9}{'memory':>12}{'a search':>12}{'recall':>9}")
    for dtype in (xp.float32, xp.float16, xp.int8):
        table = encode(singles, dtype)
        seconds, recall = measure(table, queries, truths)
        print(f"{dtype.name:<9}{table.nbytes / 1e6:9.1f} MB{1e3 * seconds:9.2f} ms{recall:9.1%}")
    print(f"\nRecall is the share found of the {NEIGHBOURS} nearest by NumPy in float32.")


if __name__ == "__main__":
    sys.exit(main())
