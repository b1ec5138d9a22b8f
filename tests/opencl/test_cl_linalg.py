"""The factorisation kernels, in local memory and by panels, and what they read back."""

import numpy as np
import pytest
from numpy.linalg import LinAlgError
from numpy.testing import assert_allclose, assert_array_equal

import arrayarm as xp
from arrayarm._cl import linalg
from arrayarm._cl.linalg import lu
from arrayarm._core.view import View
from tests import residuals
from tests.residuals import hermitian, positive_definite, random, well_conditioned

every_dtype = pytest.mark.parametrize("dtype", residuals.FLOATING, ids=str)
single = np.dtype("float32")

# (count, order): stacks that span groups, the largest tiles, and whole and ragged panels.
SQUARES = [(150, 1), (150, 2), (500, 3), (40, 7), (9, 16), (5, 32), (3, 33), (2, 64)]
SQUARES += [(3, 65), (1, 128), (1, 301)]
SMALL_SQUARES = [(150, 1), (150, 2), (500, 3), (40, 4), (20, 9), (7, 20), (3, 31), (3, 32)]


@pytest.fixture
def run(opencl):
    """Call a primitive on host arrays, and see that it leaves their copies as they were."""
    rt = opencl._backend.runtime

    def call(function, *arguments):
        placed = [rt.upload(x) if isinstance(x, np.ndarray) else x for x in arguments]
        result = function(rt, *placed)
        for host, view in zip(arguments, placed, strict=True):
            if isinstance(view, View):
                assert_array_equal(rt.download(view), host)
        if isinstance(result, View):
            return rt.download(result)
        return [None if part is None else rt.download(part) for part in result]

    return call


@every_dtype
def test_solve(run, dtype):
    for count, n in SQUARES:
        for sides in (1, 5, 37):
            a, b = random((count, n, n), dtype), random((count, n, sides), dtype, 1)
            residuals.check_solve(a, b, run(linalg.solve, a, b))


@pytest.mark.parametrize("sides", [1, 9])
def test_substitution_by_halves(run, monkeypatch, sides):
    monkeypatch.setattr(lu, "SUBSTITUTION_ORDER", 40)
    monkeypatch.setattr(lu, "FEW_SIDES_SUBSTITUTION_ORDER", 70)
    a, b = random((2, 203, 203), single), random((2, 203, sides), single)
    residuals.check_solve(a, b, run(linalg.solve, a, b))


def test_a_panel_taller_than_a_group_holds(run):
    a, b = random((1100, 1100), single), random((1100, 1), single)
    residuals.check_solve(a, b, run(linalg.solve, a, b))


@pytest.mark.parametrize("n", [6, 100])
def test_permutations_are_exact(run, n):
    rng = np.random.default_rng(n)
    orders = [np.roll(np.arange(n), 1), np.roll(np.arange(n), -1), np.arange(n)[::-1]]
    a = np.eye(n, dtype=single)[np.array([*orders, rng.permutation(n)])]
    b = random((4, n, 3), single)
    assert_array_equal(run(linalg.solve, a, b), a.mT @ b)
    assert_array_equal(run(linalg.det, a), np.linalg.det(a))
    assert_array_equal(run(linalg.slogdet, a), np.linalg.slogdet(a))


@every_dtype
def test_determinants(run, dtype):
    for count, n in SQUARES:
        a = well_conditioned((count, n, n), dtype)
        residuals.check_determinant(a, run(linalg.det, a), *run(linalg.slogdet, a))


def test_partial_products_of_a_determinant_do_not_overflow(run):
    diagonals = [[2.0**100] * 3 + [2.0**-100] * 3, [2.0**100] * 6, [-(2.0**-100)] + [2.0**-100] * 5]
    a = np.array([np.diag(diagonal) for diagonal in diagonals], single)
    assert_array_equal(run(linalg.det, a), [1, np.inf, 0])
    sign, logarithm = run(linalg.slogdet, a)
    assert_array_equal(sign, [1, 1, -1])
    assert_allclose(logarithm, np.array([0, 600, -600]) * np.log(2), rtol=3e-7)


@every_dtype
@pytest.mark.parametrize("n", [4, 90])
def test_one_singular_matrix_in_a_stack(run, dtype, n):
    a = well_conditioned((5, n, n), dtype)
    a[3, :, n - 2] = 0
    with pytest.raises(LinAlgError, match="Singular"):
        run(linalg.solve, a, a)
    assert (run(linalg.det, a) == 0).tolist() == [False, False, False, True, False]
    sign, logarithm = run(linalg.slogdet, a)
    assert (sign[3], logarithm[3]) == (0, -np.inf)


@every_dtype
def test_a_repeated_row_is_singular(run, dtype):
    a = random((50, 5, 5), dtype)
    a[:, 3] = a[:, 1]
    assert not run(linalg.det, a).any()


@every_dtype
def test_cholesky_reads_the_lower_triangle(run, dtype):
    for count, n in SQUARES:
        a = positive_definite((count, n, n), dtype)
        spoiled = np.where(np.tri(n, dtype=bool), a, np.nan)
        residuals.check_cholesky(a, run(linalg.cholesky, spoiled))


@pytest.mark.parametrize("n", [3, 150])
@pytest.mark.parametrize("entry", [0, -1])
def test_one_indefinite_matrix_in_a_stack(run, n, entry):
    a = np.tile(np.eye(n, dtype=single), (4, 1, 1))
    a[2, -1, -1] = entry
    with pytest.raises(LinAlgError, match="positive definite"):
        run(linalg.cholesky, a)


@every_dtype
@pytest.mark.parametrize("complete", [False, True])
def test_qr_has_lapacks_signs(run, dtype, complete):
    shapes = [(100, 1, 1), (300, 3, 3), (30, 9, 4), (30, 4, 9), (9, 6, 1), (9, 1, 6), (3, 32, 32)]
    shapes += [(2, 5, 300), (2, 130, 130), (1, 200, 45), (1, 70, 210), (2, 140, 1), (1, 2, 7000)]
    for shape in shapes:
        a = well_conditioned(shape, dtype)
        q, r = run(linalg.qr, a, complete)
        residuals.check_qr(a, q, r, complete)
        expected = np.linalg.qr(residuals.double(a), "complete" if complete else "reduced").R
        assert_allclose(r, expected, atol=400 * residuals.unit(a))


def test_qr_of_a_long_column_does_not_drift(run):
    a = 1 + random((200_000, 3), single) / 4
    q, r = run(linalg.qr, a, False)
    assert_allclose(r, np.linalg.qr(residuals.double(a)).R, atol=4 * 2.0**-23 * np.abs(r).max())
    residuals.check_qr(a, q, r, False)


def awkward(rows, columns, dtype):
    """Zero, of low rank, with equal singular values, graded, and with empty rows and columns."""
    x = random((rows, columns), dtype)
    graded = x * np.geomspace(1, 1e-20, columns).astype(dtype)
    holed = x.copy()
    holed[::2] = holed[:, 1] = 0
    kinds = [0 * x, np.ones_like(x), x[:, :2] @ x[:2], np.eye(rows, columns), graded, holed]
    return np.array(kinds, dtype)


def extreme(x):
    """`x`, scaled so that its squares overflow, and so that they vanish."""
    exponent = np.finfo(x.dtype).maxexp * 3 // 4
    return [(x * 2.0**power, 2.0**-power) for power in (exponent, -exponent)]


@every_dtype
@pytest.mark.parametrize("shape", [(6, 6), (12, 5), (140, 40)])
def test_qr_of_awkward_matrices(run, dtype, shape):
    a = awkward(*shape, dtype)
    residuals.check_qr(a, *run(linalg.qr, a, True), True)
    for scaled, undo in extreme(a[1:4]):
        q, r = run(linalg.qr, scaled, False)
        residuals.check_qr(a[1:4], q, r * undo, False)


@every_dtype
def test_eigh_reads_the_lower_triangle(run, dtype):
    for count, n in [*SMALL_SQUARES, (2, 40)]:
        a = hermitian((count, n, n), dtype)
        spoiled = np.where(np.tri(n, dtype=bool), a, np.nan)
        residuals.check_eigh(a, *run(linalg.eigh, spoiled, True))
        residuals.check_eigh(a, *run(linalg.eigh, spoiled, False))


@every_dtype
@pytest.mark.parametrize("n", [4, 19])
def test_eigh_of_awkward_matrices(run, dtype, n):
    x = awkward(n, n, dtype)
    a = np.concatenate([x + residuals.adjoint(x), np.eye(n, dtype=dtype)[None, ::-1]])
    residuals.check_eigh(a, *run(linalg.eigh, a, True))
    for scaled, undo in extreme(a[1:4]):
        values, vectors = run(linalg.eigh, scaled, True)
        residuals.check_eigh(a[1:4], values * undo, vectors)


@every_dtype
@pytest.mark.parametrize("full_matrices", [False, True])
def test_svd(run, dtype, full_matrices):
    shapes = [(count, n, n) for count, n in SMALL_SQUARES]
    shapes += [(30, 9, 4), (30, 4, 9), (9, 6, 1), (9, 1, 6), (2, 150, 5), (1, 7, 140), (1, 40, 35)]
    for shape in shapes:
        a = random(shape, dtype)
        residuals.check_svd(a, *run(linalg.svd, a, full_matrices), full_matrices)
        residuals.check_svdvals(a, run(linalg.svdvals, a))


@every_dtype
@pytest.mark.parametrize("shape", [(4, 4), (19, 19), (12, 5), (5, 12)])
def test_svd_of_awkward_matrices(run, dtype, shape):
    a = awkward(*shape, dtype)
    residuals.check_svd(a, *run(linalg.svd, a, True), True)
    for scaled, undo in extreme(a[1:4]):
        u, values, vh = run(linalg.svd, scaled, False)
        residuals.check_svd(a[1:4], u, values * undo, vh, False)


def test_a_result_does_not_depend_on_the_rest_of_the_stack(run):
    a = awkward(6, 6, single)
    for function in (linalg.svd, linalg.eigh):
        for together, alone in zip(run(function, a, True), run(function, a[2], True), strict=True):
            assert_array_equal(together[2], alone)


@pytest.mark.parametrize("n", [5, 140])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_values_that_are_not_finite(run, n, bad):
    a = positive_definite((2, n, n), single)
    a[1, 3, 1] = bad
    results = [run(linalg.solve, a, a), run(linalg.slogdet, a)[1], run(linalg.qr, a, False)[1]]
    if np.isnan(bad):
        results.append(run(linalg.cholesky, a))
    for result in results:
        assert [np.isfinite(part).all() for part in result] == [True, False]
    for function in (linalg.svd, linalg.eig):
        with pytest.raises(LinAlgError, match="NaN or infinity"):
            run(function, a, True)


def traffic(opencl, function, *arguments):
    rt = opencl._backend.runtime
    placed = [rt.upload(x) if isinstance(x, np.ndarray) else x for x in arguments]
    with xp.profile() as profile:
        function(rt, *placed)
    transfers = [event.nbytes for event in profile.events if event.kind == "transfer"]
    return transfers, [event.name for event in profile.events if event.kind == "numpy"]


@pytest.mark.parametrize("shape", [(50, 4, 4), (140, 140)])
def test_direct_methods_read_back_one_word_at_most(opencl, shape):
    a = positive_definite(shape, single)
    assert traffic(opencl, linalg.solve, a, a) == ([4], [])
    assert traffic(opencl, linalg.cholesky, a) == ([4], [])
    assert traffic(opencl, linalg.det, a) == ([], [])
    assert traffic(opencl, linalg.slogdet, a) == ([], [])
    assert traffic(opencl, linalg.qr, a, True) == ([], [])


def test_small_spectra_stay_on_the_device(opencl):
    assert traffic(opencl, linalg.eigh, hermitian((3, 32, 32), single), True) == ([], [])
    for shape in [(3, 32, 32), (500, 8), (8, 500)]:
        assert traffic(opencl, linalg.svd, random(shape, single), False) == ([4], [])
        assert traffic(opencl, linalg.svdvals, random(shape, single)) == ([4], [])


def test_trips_to_lapack_are_reported(opencl):
    a = hermitian((33, 33), single)
    assert traffic(opencl, linalg.eigh, a, True)[1] == ["eigh"]
    assert traffic(opencl, linalg.eigh, a, False)[1] == ["eigvalsh"]
    assert traffic(opencl, linalg.svd, a, True)[1] == ["svd"]
    assert traffic(opencl, linalg.svdvals, a)[1] == ["svdvals"]
    assert traffic(opencl, linalg.eig, a[:2, :2], True)[1] == ["eig"]
    assert traffic(opencl, linalg.eig, a[:2, :2], False)[1] == ["eigvals"]


@pytest.mark.oclgrind
def test_tiny_stacks(run):
    a, b = positive_definite((3, 5, 5), single), random((3, 5, 11), single)
    square = well_conditioned((3, 5, 5), single)
    residuals.check_solve(square, b, run(linalg.solve, square, b))
    residuals.check_determinant(square, run(linalg.det, square))
    residuals.check_cholesky(a, run(linalg.cholesky, a))
    residuals.check_qr(b.mT, *run(linalg.qr, b.mT, True), True)
    residuals.check_eigh(a, *run(linalg.eigh, a, True))
    residuals.check_svd(square, *run(linalg.svd, square, False), False)


@pytest.mark.oclgrind
def test_tiny_panels(run, monkeypatch):
    monkeypatch.setattr(lu, "MAX_SMALL_ORDER", 0)
    monkeypatch.setattr(linalg.cholesky_factor, "MAX_SMALL_ORDER", 0)
    monkeypatch.setattr(linalg.cholesky_factor, "PANEL_WIDTH", 8)
    monkeypatch.setattr(linalg.qr_factors, "MAX_SMALL_ROWS", 0)
    a, b = random((37, 37), single), random((37, 2), single)
    residuals.check_solve(a, b, run(linalg.solve, a, b))
    residuals.check_qr(a[:, :5], *run(linalg.qr, a[:, :5], False), False)
    a = positive_definite((27, 27), single)
    residuals.check_cholesky(a, run(linalg.cholesky, a))
