"""On a mobile GPU no job may be long: launches are cut, and work-items' loops are kept short."""

import ctypes
import functools
import itertools
from collections import Counter
from contextlib import ExitStack

import numpy as np
import pytest
import scipy.special
from matmul_checks import check, numbers, operands
from mock_board import LAUNCH, Board
from numpy.testing import assert_allclose, assert_array_equal

import arrayarm as xp
from arrayarm._cl import devices, watchdog
from arrayarm._cl.matmul import defaults, tuned
from arrayarm._cl.matmul.registers import Native, Reshaped
from arrayarm._cl.matmul.strategy import Direct
from arrayarm._cl.matmul.tiled import Tiled
from tests import residuals
from tests.residuals import hermitian, positive_definite, random, well_conditioned

EPS = 2.0**-23
LARGE = (600, 500)
MALI = defaults.MALI


@pytest.fixture(scope="module")
def board(opencl):
    """Gives the board whose jobs have a limit of so many milliseconds, or else the usual one."""
    with ExitStack() as boards, pytest.MonkeyPatch.context() as patch:
        patch.setattr(tuned, "load", lambda info: [])
        yield functools.cache(lambda limit=None: boards.enter_context(Board(opencl, limit)))


@pytest.fixture
def in_pieces(board):
    """Run a function under a limit that cuts these kernels, and check that no bit changes."""

    def run(kernels, function, *hosts, milliseconds=0.5):
        whole, cut = board(), board(milliseconds)
        expected, results = whole.run(function, *hosts), cut.run(function, *hosts)
        assert not whole.cut_kernels
        assert cut.cut_kernels >= set(kernels.split())
        assert [x.tobytes() for x in results] == [x.tobytes() for x in expected]
        return results if len(results) > 1 else results[0]

    return run


def assert_jobs_fit(board):
    assert 0 < board.rt.commands.longest_job <= board.rt.job_seconds


# Every family in pieces


def test_expressions(in_pieces, own_kernels):
    a, b = random(LARGE, "f4"), random(LARGE[::-1], "f4")
    assert_array_equal(in_pieces("evaluate", lambda x: abs(x) * x + 2, a), abs(a) * a + 2)
    assert_array_equal(in_pieces("evaluate", lambda x, y: x + y.T, a, b), a + b.T)
    assert_array_equal(in_pieces("interpret", xp.add, a[:200], a[200:400]), a[:200] + a[200:400])
    small = a[:200] * 9
    assert_array_equal(
        in_pieces("interpret", lambda x: xp.astype(x, xp.int16), small), small.astype("i2")
    )
    counted = in_pieces("interpret", lambda x: xp.arange(250_000, device=x.device), small)
    assert_array_equal(counted, np.arange(250_000))


def test_a_costly_function_gets_more_pieces(in_pieces, board):
    x = np.linspace(0.05, 0.95, 2000, dtype="f4")
    result = in_pieces("interpret", lambda x: xp.special.betainc(2.0, 3.0, x), x)
    assert_allclose(result, scipy.special.betainc(2, 3, x.astype("f8")), rtol=64 * EPS)
    board(0.5).run(xp.add, x, x)
    assert len(board(0.5).pieces) == 1


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_reductions(in_pieces, axis):
    a = np.round(random(LARGE, "f4") * 4)
    assert_array_equal(in_pieces("reduce", lambda x: xp.sum(x, axis=axis), a), a.sum(axis))
    assert_array_equal(in_pieces("reduce", lambda x: xp.argmax(x, axis=axis), a), a.argmax(axis))


def test_the_second_pass_of_a_reduction(in_pieces):
    a = random((512, 2048), "f4") + 3
    result = in_pieces("reduce combine", lambda x: xp.var(x, axis=0), a)
    assert_allclose(result, a.astype("f8").var(0), rtol=4 * EPS)


def unit_rows(a):
    return a / np.linalg.vector_norm(a.astype("f8"), axis=1, keepdims=True)


def test_normalize(in_pieces):
    a = random(LARGE, "f4")
    assert_allclose(
        in_pieces("normalize_vectors", xp.linalg.normalize, a), unit_rows(a), rtol=8 * EPS
    )


@pytest.mark.parametrize(
    ("shape", "axis", "kernels"),
    [((600, 500), 1, "scan_by_group"), ((40, 9000), 0, "scan_by_item")],
)
def test_scans(in_pieces, shape, axis, kernels):
    a = numbers(shape, "f4")
    result = in_pieces(kernels, lambda x: xp.cumulative_sum(x, axis=axis), a)
    assert_array_equal(result, a.cumsum(axis))


def test_sorting_and_searching(in_pieces):
    a = np.round(random((2, 170_001), "f4") * 300)
    ordered, kernels = np.sort(a, stable=True), "sort_tiles split_merges merge_tiles"
    assert_array_equal(in_pieces(kernels, xp.sort, a, milliseconds=0.2), ordered)
    assert_array_equal(
        in_pieces("sort_tiles merge_tiles", xp.argsort, a), np.argsort(a, stable=True)
    )
    found = in_pieces("searchsorted", xp.searchsorted, ordered[0], a[1, :9000])
    assert_array_equal(found, np.searchsorted(ordered[0], a[1, :9000]))


def test_indexing(in_pieces):
    def assign(x, index, values):
        x[index] = values
        return x

    a = random((300, 400), "f4")
    rows, columns = np.random.default_rng(0).integers(0, 300, (2, 20_000))
    picked = in_pieces("locate gather", lambda x, i, j: x[i, j], a, rows, columns)
    assert_array_equal(picked, a[rows, columns])
    assert_array_equal(in_pieces("count_true list_true", lambda x: x[x > 0], a), a[a > 0])
    values = random(rows.shape, "f4")
    written = in_pieces("claim scatter", assign, a[0], rows, values)
    assert_array_equal(written, assign(a[0].copy(), rows, values))


@pytest.mark.parametrize(("rows", "length"), [(300, 60), (2, 16_384), (1, 5003)])
def test_transforms(in_pieces, rows, length):
    z = random((rows, length), "c8")
    kernels = "fft_pass fft_chirp" if length == 5003 else "fft_pass"
    residuals.check_transform(
        in_pieces(kernels, xp.fft.fft, z), np.fft.fft(z.astype("c16")), length
    )


@pytest.mark.parametrize(
    ("left", "right", "dtype", "kernels"),
    [
        ((60, 60), (60, 60), "float32", "matmul_direct"),
        ((300, 64), (64, 280), "float32", "matmul_registers"),
        ((200, 30), (30, 220), "int32", "matmul_registers"),
        ((150, 30), (30, 170), "complex64", "matmul_registers"),
        ((1500, 500), (500,), "float32", "matmul_rows"),
        ((200,), (200, 3000), "float32", "matmul_columns"),
        ((20_000, 4, 4), (20_000, 4, 4), "float32", "matmul_stacked"),
    ],
    ids=["direct", "blocked", "integer", "complex", "rows", "columns", "stacked"],
)
def test_matmul(in_pieces, left, right, dtype, kernels):
    make = numbers if dtype == "int32" else random
    a, b = make(left, dtype), make(right, dtype)[::-1].copy()
    result = in_pieces(kernels, xp.matmul, a, b)
    if dtype == "int32":
        assert_array_equal(result, a @ b)
    else:
        bound = left[-1] * EPS * (abs(a) @ abs(b))
        assert (abs(result - a.astype("c16") @ b) <= bound).all()


@pytest.mark.parametrize(
    "strategy", [Native(4, 4, 4, 8, 8), Reshaped(4, 4, 2, 4, 16), Tiled(32, 32, 16, 4, 4)], ids=str
)
def test_every_launch_of_a_split_product_that_updates_its_result(board, strategy):
    cut = board(0.5)
    cut.pieces.clear()
    plan = check(cut.rt, strategy, *operands(190, 210, 130), splits=3, alpha=-1, beta=1)
    assert cut.cut_kernels == {launch.kernel.name for launch in plan.launches}


def test_stacks_of_small_factorisations(in_pieces):
    a, b = well_conditioned((900, 7, 7), "f4"), random((900, 7, 3), "f4")
    residuals.check_solve(a, b, in_pieces("lu_small", xp.linalg.solve, a, b))
    determinants = in_pieces("lu_determinant", xp.linalg.det, a, milliseconds=0.2)
    residuals.check_determinant(a, determinants, *in_pieces("lu_small", xp.linalg.slogdet, a))
    residuals.check_qr(a, *in_pieces("qr_small", xp.linalg.qr, a), False)
    residuals.check_svd(a, *in_pieces("jacobi_equilibrate jacobi_svd", xp.linalg.svd, a), True)
    a = positive_definite((900, 7, 7), "f4")
    residuals.check_cholesky(a, in_pieces("cholesky_panel", xp.linalg.cholesky, a))
    a = hermitian((900, 7, 7), "f4")
    residuals.check_eigh(a, *in_pieces("jacobi_eigh", xp.linalg.eigh, a))


def test_stacks_of_factorisations_by_panels(in_pieces):
    a, b = well_conditioned((60, 70, 70), "f4"), random((60, 70, 5), "f4")
    solution = in_pieces("lu_panel lu_rows lu_substitute", xp.linalg.solve, a, b, milliseconds=20)
    residuals.check_solve(a, b, solution)
    residuals.check_qr(a[:20], *in_pieces("qr_panel", xp.linalg.qr, a[:20], milliseconds=20), False)


@pytest.mark.oclgrind
def test_tiny_launches_in_pieces(opencl):
    a = random((300, 2), "f4")
    with Board(opencl, 0.01) as cut:
        residuals.check_svd(a, *cut.run(lambda x: xp.linalg.svd(x, full_matrices=False), a), False)
        assert cut.cut_kernels >= {"jacobi_scale", "qr_scale_column", "qr_reflect_column"}


# Loops that would be too long for one work-item


@pytest.fixture
def fresh(opencl):
    """Makes boards on which nothing has run."""
    with ExitStack() as boards:
        yield lambda *args, **changes: boards.enter_context(Board(opencl, *args, **changes))


@pytest.mark.parametrize(
    ("strategy", "sizes"),
    [
        (Native(4, 4, 4, 8, 8), (30, 30, 5000)),
        (Direct(), (5, 5, 3000)),
        (MALI.matrix_vector, (8, 1, 60_000)),
        (MALI.columns, (1, 300, 3000)),
    ],
    ids=str,
)
def test_a_deep_product_is_split(fresh, strategy, sizes):
    cut = fresh(2)
    check(cut.rt, strategy, *operands(*sizes), splits=1)
    assert cut.count("matmul_combine") == 1
    assert_jobs_fit(cut)


def test_a_long_row_is_not_left_to_one_group(fresh):
    cut, a = fresh(0.5), random((1, 300_000), "f4")
    assert_allclose(cut.run(xp.linalg.normalize, a)[0], unit_rows(a), rtol=8 * EPS)
    assert not cut.count("normalize_vectors")
    a = numbers((1_000_000,), "f4")
    assert_array_equal(cut.run(xp.cumulative_sum, a)[0], a.cumsum())
    assert "total_by_group" in cut.cut_kernels
    assert_jobs_fit(cut)


def test_a_costly_reduction_is_split_further(fresh, board):
    def total(x):
        return xp.sum(xp.special.i0(x), axis=0)

    cut, a = fresh(0.5), random((15, 20_000), "f4")
    expected = scipy.special.i0(a.astype("f8")).sum(0)
    for each, second_passes in ((cut, 1), (board(), 0)):
        assert_allclose(each.run(total, a)[0], expected, rtol=16 * EPS)
        assert each.count("combine") == second_passes
    assert_jobs_fit(cut)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_panels_narrow(fresh, dtype):
    cut, a, b = fresh(1), well_conditioned((150, 150), dtype), random((150, 3), dtype)
    residuals.check_solve(a, b, *cut.run(xp.linalg.solve, a, b))
    assert cut.count("lu_panel") >= 150 / 8
    assert cut.count("lu_substitute") > 1
    residuals.check_qr(a, *cut.run(xp.linalg.qr, a), False)
    assert cut.count("qr_panel") >= 150 / 4
    assert_jobs_fit(cut)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_tall_matrices_take_many_groups(board, dtype):
    cut, a = board(1), random((4, 9000, 3), dtype)
    a[1] *= 1e30
    a[2] *= 1e-30
    a[3, :, 1], a[3, 1:, 0] = 0, 0
    q, r = cut.run(xp.linalg.qr, a)
    assert (cut.count("qr_reflect_column"), cut.count("qr_panel")) == (3, 0)
    residuals.check_qr(a, q, r, False)
    diagonals = (x.diagonal(0, 1, 2)[:3].real for x in (r, np.linalg.qr(a).R))
    assert_array_equal(*map(np.sign, diagonals))
    residuals.check_svd(
        a.mT, *cut.run(lambda x: xp.linalg.svd(x.mT, full_matrices=False), a), False
    )
    assert cut.count("jacobi_scale") == 1
    a[0, 5000, 1] = np.nan
    with pytest.raises(np.linalg.LinAlgError, match="NaN"):
        cut.run(xp.linalg.svdvals, a)


# Jobs


def test_a_flush_follows_each_piece(board):
    cut = board(0.5)
    cut.run(lambda x: abs(x) * x + 2, random(LARGE, "f4"))
    assert len({piece.job for piece in cut.pieces}) == len(cut.pieces) > 2
    ends = itertools.accumulate(piece.items for piece in cut.pieces)
    assert [piece.offset for piece in cut.pieces] == [0, *ends][:-1]


def test_many_short_launches_do_not_add_up_to_a_long_job(fresh):
    cut, a = fresh(1), numbers((2000,), "f4")
    cut.rt.commands.starts_by_itself = True  # so that nothing but time causes a flush
    assert_array_equal(cut.run(lambda x: sum([x] * 100), a)[0], 100 * a)
    assert not cut.cut_kernels
    assert 1 < max(Counter(piece.job for piece in cut.pieces).values()) < 25
    assert_jobs_fit(cut)


def test_a_profile_has_one_entry_for_all_the_pieces(board):
    cut, a = board(0.5), random(LARGE, "f4")
    with xp.profile() as profile:
        assert_array_equal(cut.run(lambda x: abs(x) * x + 2, a)[0], abs(a) * a + 2)
    assert [event.kind for event in profile.events].count("kernel") == 1 < len(cut.pieces)


@pytest.mark.parametrize("by_recipe", [True, False])
def test_a_second_attempt_repeats_no_piece(fresh, by_recipe):
    def increment(x):
        x += 1
        return x

    def search(x):
        return xp.searchsorted(x[0, :0], x)

    cut, a = fresh(0.5), numbers(LARGE, "f4")
    cut.fail(LAUNCH, cut.rt.cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE, after=2)

    function, expected = (increment, a + 1) if by_recipe else (search, 0 * a)
    assert_array_equal(cut.run(function, a)[0], expected)
    assert cut.calls[LAUNCH] - 1 == len({piece.offset for piece in cut.pieces}) == len(cut.pieces)


# Full sizes, planned and queued but not run


def plan_only(board, function, *shapes, dtype=xp.float32):
    """Queue the launches for arrays of these shapes, on a driver that runs none of them."""

    def report_all_finished(_real, *args):
        ctypes.c_uint32.from_address(args[5]).value = len(board.pieces)
        return 0

    board.faults = {LAUNCH: lambda *_: 0, "clEnqueueReadBuffer": report_all_finished}
    result = function(*(xp.empty(shape, dtype=dtype, device=board.device) for shape in shapes))
    xp.synchronize(*result if isinstance(result, tuple) else [result])


@pytest.mark.parametrize("family", ["mali", "adreno"])
def test_a_product_of_order_4096_on_a_mobile_gpu(fresh, family):
    mobile = fresh(family=family)
    plan_only(mobile, xp.matmul, (4096, 4096), (4096, 4096))
    jobs = Counter()
    for piece in mobile.pieces:
        jobs[piece.job] += piece.items * (piece.kernel == "matmul_registers")
    seconds_at_10_gflops = 2 * 4096**3 / 10e9 * max(jobs.values()) / jobs.total()
    assert 0.02 < seconds_at_10_gflops <= 0.1
    assert_jobs_fit(mobile)


@pytest.mark.parametrize("family", ["nvidia", "other", "cpu"])
def test_other_devices_cut_and_count_nothing(fresh, family):
    desktop = fresh(family=family)
    plan_only(desktop, xp.matmul, (4096, 4096), (4096, 4096))
    assert not desktop.cut_kernels
    assert 1 <= len(desktop.pieces) <= 3
    assert not desktop.calls["clEnqueueReadBuffer"]


MANY = 50_000_000
FULL_SIZES = {
    "deep product": (xp.matmul, (16, 3_000_000), (3_000_000, 16)),
    "dot product": (xp.matmul, (MANY,), (MANY,)),
    "vector by matrix": (xp.matmul, (7000,), (7000, 7000)),
    "stack of products": (xp.matmul, (200_000, 16, 16), (200_000, 16, 16)),
    "special function": (lambda x: xp.special.betainc(x, x, x), (1_000_000,)),
    "sum": (xp.sum, (MANY,)),
    "costly sum": (lambda x: xp.sum(xp.special.stdtr(x, xp.special.chdtr(x, x))), (MANY,)),
    "normalize": (lambda x: xp.linalg.normalize(x, ord=3), (512, 100_000)),
    "scan a row": (xp.cumulative_sum, (MANY,)),
    "scan columns": (lambda x: xp.cumulative_sum(x, axis=0), (50_000, 1024)),
    "sort": (xp.sort, (MANY,)),
    "fft": (xp.fft.fft, (1 << 24,)),
    "determinant": (xp.linalg.det, (4096, 4096)),
    "large qr": (xp.linalg.qr, (8192, 1024)),
    "tall qr": (xp.linalg.qr, (500_000, 32)),
    "very tall qr": (xp.linalg.qr, (12_000_000, 2)),
    "stack of eigh": (xp.linalg.eigh, (10_000, 32, 32)),
}


@pytest.mark.parametrize("name", FULL_SIZES)
def test_no_job_is_long_at_full_size(fresh, name):
    mobile = fresh(compute_units=1)
    plan_only(mobile, *FULL_SIZES[name])
    assert mobile.cut_kernels
    assert_jobs_fit(mobile)


def test_the_largest_small_factorisations_fit_a_job(fresh):
    mobile = fresh()
    plan_only(mobile, xp.linalg.eigh, (9, 30, 30), dtype=xp.complex64)
    plan_only(mobile, xp.linalg.qr, (9, 128, 13), dtype=xp.complex64)
    plan_only(mobile, xp.linalg.det, (9, 36, 36), dtype=xp.complex64)
    assert [mobile.count(name) for name in ("jacobi_eigh", "qr_small", "lu_small")] == [1, 1, 1]
    assert_jobs_fit(mobile)


@pytest.mark.parametrize("dtype", ["int8", "int32", "int64", "complex64"])
def test_no_product_is_long_in_a_slow_dtype(fresh, dtype):
    mobile = fresh(family="adreno")
    plan_only(mobile, xp.matmul, (1024, 30_000), (30_000, 1024), dtype=np.dtype(dtype))
    assert len(mobile.pieces) > 4 * 1024**2 * 30_000 / 5e9 / 0.1
    assert_jobs_fit(mobile)


# The setting


def test_the_limit_can_be_set_for_any_device_or_lifted(fresh):
    assert fresh(250, family="other").rt.job_seconds == 0.25
    assert fresh(0).rt.job_seconds == 0


@pytest.mark.parametrize("text", ["soon", "-1", "nan", "inf"])
def test_a_bad_limit_is_the_users_error(opencl, monkeypatch, text):
    monkeypatch.setenv(watchdog.VARIABLE, text)
    with pytest.raises(ValueError, match=f"ARRAYARM_JOB_MS .* {text}"):
        devices._try_devices()
