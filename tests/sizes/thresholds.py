"""The sizes at which arrayarm changes its way, read from the code so that they follow it.

A threshold is the least size that takes the second way.
"""

import ast
import functools
import itertools
import math
import operator
import re
from pathlib import Path

from arrayarm._cl import elementwise, fft, indexing, reduce_geometry, reduce_plan, scan, sort
from arrayarm._cl.linalg import cholesky_factor, kernels, lu, qr_factors, spectral
from arrayarm._cl.matmul import choose, defaults, stacked, strategy
from arrayarm._neon import factorisations, host, library, transforms

SOURCES = Path(__file__).parents[2] / "arrayarm"
_ARITHMETIC = {ast.LShift: operator.lshift, ast.Mult: operator.mul}


def _evaluate(node):
    if isinstance(node, ast.BinOp):
        return _ARITHMETIC[type(node.op)](_evaluate(node.left), _evaluate(node.right))
    return int(ast.literal_eval(node))


@functools.cache
def compiled(folder, name):
    """A constant of C or Cython, which Python cannot import."""
    definition = re.compile(rf"(?:#define {name} |\b{name} = )([\d(][\d <*().]*)")
    for path in sorted((SOURCES / folder).rglob("*")):
        is_source = path.suffix in (".c", ".h", ".inc", ".pyx", ".pxd")
        if is_source and (found := definition.search(path.read_text())):
            return _evaluate(ast.parse(found[1], mode="eval").body)
    raise LookupError(f"{folder} no longer defines {name}: bring {__file__} up to date")


def _kernels():
    return library.load().lib.aa_thresholds


def sides(thresholds):
    return sorted({size for first in thresholds for size in (first - 1, first) if size > 0})


def ragged(thresholds):
    """A size past them all that fills no whole number of vectors or groups, as they often do."""
    return max(thresholds) + 37


def row_counts(thresholds, width):
    """The numbers of rows of that width that fall just short of each threshold, and reach it."""
    return sides(-(-first // width) for first in thresholds)


def compiles_from(device):
    """From this size, each new expression or class of layout costs a compilation."""
    if device == "cpu":
        return math.inf
    return min(device._backend.fusion_threshold, elementwise.GENERATE_FROM)


def of_fusion(device):
    backend = device._backend
    other = backend.recomputes_from if device == "cpu" else elementwise.GENERATE_FROM
    return {backend.fusion_threshold, other}


def of_operations(device, cost=1):
    """For one elementwise operation. Size 1 is a value that a cpu array holds itself."""
    if device != "cpu":
        return {2, *of_fusion(device)}
    limits = (device._backend.direct_below, 2 * _kernels().work_per_thread)
    return {2, device._backend.fusion_threshold, *(-(-limit // (cost + 2)) for limit in limits)}


def of_copies(device):
    if device != "cpu":
        return of_operations(device)
    unplanned = _kernels().flat_up_to // compiled("_neon/src/evaluate", "COPY_SHARE")
    return {unplanned + 1, 2 * _kernels().work_per_thread, *of_operations(device)}


def of_snapshots():
    """Of a shared operand that is broadcast."""
    return {compiled("_core", "SNAPSHOT_BELOW")}


def of_streaming(dtype):
    """Of a result that the cpu writes around its caches."""
    return {_kernels().stream_bytes // dtype.itemsize}


def of_reductions(device, dtype):
    if device != "cpu":
        splits = (reduce_geometry.CPU_MIN_RUN, reduce_geometry.CPU_COLUMN_RUN)
        runs = (*splits, reduce_plan.GPU_GROUP, reduce_plan.GPU_GROUP * reduce_geometry.GPU_MIN_RUN)
        return {*of_operations(device), reduce_geometry.SHORT_RUN, *(2 * run for run in runs)}
    limits = _kernels()
    tiles = (limits.reduce_tile_bytes, compiled("_neon/src/evaluate", "FLAT_TILE_BYTES"))
    chunks = (2 * limits.min_chunk, 2 * limits.min_chunk_length, limits.flat_up_to + 1)
    return {2, *of_fusion(device), *chunks, *(tile // dtype.itemsize + 1 for tile in tiles)}


def reduction_tile(dtype):
    """The most elements that the cpu adds before it compensates."""
    return _kernels().reduce_tile_bytes // dtype.itemsize


def of_split_normalize():
    return {reduce_plan.SPLIT_NORMALIZE_FROM}


def _shared_from(cost):
    """Of elements that have this cost in the cpu's kernels."""
    return -(-2 * _kernels().work_per_thread // cost)


def of_scans(device):
    if device == "cpu":
        constant = functools.partial(compiled, "_neon/src")
        linked = constant("MIN_LINKS") * constant("RUNS") * _kernels().scan_run
        strips = (constant("MIN_STRIP") + 1, constant("STRIP") + 1)
        return {2, *strips, linked, _shared_from(constant("SCAN_COST")), *of_fusion(device)}
    groups = (scan.GROUP * scan.RUN + 1, scan.UNCUT_STEPS * scan.GROUP * scan.RUN + 1)
    return {scan.MIN_CHUNK + 1, scan.MIN_GROUP_LINE, *groups, *of_operations(device)}


def of_sorts(device):
    if device == "cpu":
        constant = functools.partial(compiled, "_neon")
        shared = (_shared_from(constant(name)) for name in ("AA_SORT_COST", "SPLIT_COST"))
        short = (2, constant("FEW") + 1, constant("RADIX_FROM"))
        return {*short, *shared, host.ISIN_SEARCHES_FROM, device._backend.fusion_threshold}
    tile = sort.GROUP * sort.RUN  # then one pass of merges, and then two
    return {sort.RUN + 1, tile + 1, 2 * tile + 1, *of_operations(device)}


def of_indexing(device):
    if device == "cpu":
        # The costs of moves vary with the dtype, and that of a check is the least.
        checked = _shared_from(compiled("_neon/src", "CHECK_COST"))
        return {compiled("_neon", "UNLOCKED_FROM"), checked, *of_operations(device)}
    runs = (indexing.MASK_RUN, indexing.MASK_RUN * scan.MIN_CHUNK, indexing.PICK_GROUP)
    picked = compiled("_cl", "MAX_PICKED")
    return {*(run + 1 for run in (*runs, picked)), *of_operations(device)}


def of_scatter_targets():
    return {indexing.TABLE_ENTRIES + 1}


def product_shapes(device):
    """(stack, m, k, n) on both sides of each change of strategy."""
    shapes = [(1, m, k, n) for m, k, n in itertools.product((1, 2), repeat=3)]

    def around(thresholds, shape):
        shapes.extend(map(shape, sides(thresholds)))

    if device != "cpu":
        direct = defaults.for_device(device._backend.runtime).direct_products
        around([direct // 64**2], lambda k: (1, 64, k, 64))
        around([direct // 512], lambda k: (1, 512, k, 1))
        around([direct], lambda k: (1, 1, k, 1))
        around([strategy.DIRECT_DEPTH + 1], lambda k: (direct // 4096, 8, k, 8))
        around([choose.FEW_OUTPUTS // 8 + 1], lambda m: (direct // 1024, m, 32, 8))
        around([max(choose.MIN_STACK, direct // 7**3 + 1)], lambda count: (count, 7, 7, 7))
        shapes.append((direct // 64, 2, stacked.MAX_SIDE + 1, 2))
        return shapes

    constant = functools.partial(compiled, "_neon/src/matmul")
    for parts in (1, 2):  # a complex element counts twice
        around([constant("AA_SMALL_WIDTH") // parts + 1], lambda n: (3, 5, 7, n))
        around([constant("AA_SMALL_DEPTH") // parts + 1], lambda k: (3, 5, k, 7))
    dots = ("AA_DOTS_SHORT", "DOWN_RUN", "AA_DOTS_STRIP")
    around([constant(name) + 1 for name in dots], lambda k: (1, 9, k, 1))
    around([constant(name) + 1 for name in dots], lambda n: (1, 1, 19, n))
    around([2 * constant("MIN_DOTS_CHUNK")], lambda k: (1, 700, k, 1))
    around([2 * constant("MIN_BLOCKED_CHUNK"), constant("MAX_DEPTH") + 1], lambda k: (1, 17, k, 18))
    around([constant("DIRECT_B_MAX_ROWS") + 1], lambda m: (1, m, 40, 50))
    around([constant("SYMMETRIC_MIN_SIZE")], lambda n: (1, n, constant("SYMMETRIC_MIN_DEPTH"), n))
    around([constant("SYMMETRIC_MIN_DEPTH")], lambda k: (1, 33, k, 33))
    around([device._backend.sliced_from // 256**2], lambda k: (1, 256, k, 256))
    return shapes


def transform_shapes(device):
    """(lines, length) on both sides of each change in how the lines are shared out."""
    if device != "cpu":
        return [(rows, 64) for rows in row_counts(of_fusion(device), 64)]
    stacks = [(rows, 64) for rows in row_counts({*of_fusion(device), transforms.SHARED_FROM}, 64)]
    return stacks + [(1, length) for length in sides([transforms.FOLDED_FROM])]


def transform_lengths():
    """OpenCL's, since the cpu's lines are NumPy's. Most odd ones take Bluestein's way."""
    groups = (1, fft.passes.SMALL_GROUP_SIZE, fft.passes.GROUP_SIZE, 2 * fft.passes.GROUP_SIZE)
    return sides([2, 11, *(fft.general.HELD * group for group in groups)])


def _local_elements(device, dtype):
    if device == "cpu":
        return kernels.MAX_TILE_BYTES // dtype.itemsize
    return kernels.kernels_for(device._backend.runtime, dtype).tile_elements


def _first_unfit(device, dtype, largest, elements):
    """The least order that is above `largest`, or whose `elements` overflow local memory."""
    room = _local_elements(device, dtype)
    return next(n for n in itertools.count(1) if n > largest or elements(n) > room)


# The cpu's factorisations are LAPACK's, so these give it OpenCL's orders too.


def of_elimination(device, dtype):
    spare = lu.MIN_SIDES_A_TEAM + 1
    small = _first_unfit(device, dtype, lu.MAX_SMALL_ORDER, lambda n: n * (n + spare))
    return {2, small, 3 * kernels.PANEL_WIDTH + 1}


def shared_stacks():
    """(count, order) on both sides of the limits within which the cpu shares out matrices."""
    sides_up_to = (factorisations.MAX_EIGENVECTORS_SIDE, factorisations.MAX_SIDE)
    shapes = [(count, 16) for count in row_counts([factorisations.SHARED_FROM], 16**2)]
    shapes += [(7, order) for order in sides(side + 1 for side in sides_up_to)]
    return shapes + [(1, order) for order in sides([factorisations.TRANSPOSED_FROM])]


def of_substitution():
    """Each order, with a number of right-hand sides to which it applies."""
    return [
        (lu.SUBSTITUTION_ORDER + 1, lu.FEW_SIDES + 1),
        (lu.FEW_SIDES_SUBSTITUTION_ORDER + 1, lu.FEW_SIDES),
    ]


def of_cholesky(device, dtype):
    small = _first_unfit(device, dtype, cholesky_factor.MAX_SMALL_ORDER, lambda n: n * (n | 1))
    return {2, small, 2 * cholesky_factor.PANEL_WIDTH + 1}


def qr_shapes(device, dtype):
    tall = qr_factors.MAX_SMALL_ROWS + 1
    square = _first_unfit(device, dtype, qr_factors.MAX_SMALL_ROWS, lambda n: n * (n | 1) + n)
    return [
        *((n, n) for n in sides([2, square])),
        *((rows, 5) for rows in sides([tall])),
        *((tall, columns) for columns in sides([kernels.PANEL_WIDTH + 1])),
    ]


def of_jacobi(device, dtype):
    return {2, _first_unfit(device, dtype, spectral.MAX_JACOBI_ORDER, lambda n: n * (2 * n + 3))}
