"""Products, factorisations and transforms, on both sides of each change of strategy."""

import functools
import math

import draws
import numpy as np
import pytest
import thresholds
from draws import LAYOUTS, assert_close, assert_same, fetch, lay_out, noting

import arrayarm as xp
from tests import residuals
from tests.residuals import assert_within, double, extended, frobenius, unit

pytestmark = pytest.mark.native


def place(host, device, *key):
    is_costly = draws.is_frugal(device) and host.size >= thresholds.compiles_from(device) / 2
    layout = "row-major" if is_costly else draws.choose(LAYOUTS, host.shape, *key)
    return lay_out(host, device, layout)


# Products


def factor(shape, dtype, *key):
    """Integers wrap. Floats are whole, so that their sums are exact in any order."""
    rng = draws.generator(shape, dtype, *key)
    x = draws.ordinary(rng, shape, dtype, few=dtype.kind in "fc")
    if dtype.kind == "f" and x.size > shape[-1] * 4:
        x.flat[[0, -1, rng.integers(x.size)]] = [np.inf, np.nan, -0.0]
    return x


def reference_product(a, b):
    return np.einsum("...ik,...kj->...ij", a, b)  # BLAS may skip zeros, and so lose a NaN


PRODUCTS = {
    "matmul": xp.matmul,
    "linalg.matmul": xp.linalg.matmul,
    "__matmul__": lambda a, b: a @ b,
    "__rmatmul__": lambda a, b: b.__rmatmul__(a),
    "tensordot": functools.partial(xp.tensordot, axes=1),
    "linalg.tensordot": functools.partial(xp.linalg.tensordot, axes=1),
}
DOTS = {"vecdot": xp.vecdot, "linalg.vecdot": xp.linalg.vecdot}


def test_products(device):
    kinds = ["f"] if draws.is_frugal(device) else ["iu", "f", "c"]
    for dtype in (dtype for kind in kinds for dtype in draws.dtypes(device, kind)):
        for count, m, k, n in thresholds.product_shapes(device):
            stack = (count,) if count > 1 else ()
            a, b = factor((*stack, m, k), dtype), factor((*stack, k, n), dtype, "right")
            x, y = place(a, device), place(b, device, "right")
            with noting(dtype, (count, m, k, n)):
                same = functools.partial(assert_same, signed_zeros=False)
                expected = reference_product(a, b)
                for name, product in PRODUCTS.items():
                    if not (stack and "tensordot" in name):
                        same(fetch(product(x, y), device), expected)
                dots = np.einsum("...k,...k", a.conj(), b[..., None, :, 0])
                for dot in DOTS.values():
                    same(fetch(dot(x, y[..., None, :, 0]), device), dots)
                if m == n:  # the cpu computes half of such a product
                    same(fetch(x @ x.mT, device), reference_product(a, a.mT))
                if k == n:
                    x @= y
                    same(fetch(x, device), expected)


# Functions of the namespace and of a stack of 4 by 4 matrices, which stay exact.
OF_STACKS = {
    "linalg.cross": lambda ns, x: ns.linalg.cross(x[..., :3], x[::-1, :, 1:]),
    "linalg.matrix_power": lambda ns, x: ns.linalg.matrix_power(x, 3),
    "linalg.outer": lambda ns, x: ns.linalg.outer(x[:, 0, 0], ns.reshape(x[0, ...], (-1,))),
    "linalg.trace": lambda ns, x: ns.linalg.trace(x, offset=-1),
}


@pytest.mark.parametrize("name", OF_STACKS)
def test_stacks_of_small_matrices(device, name):
    for dtype in draws.dtypes(device, "f"):
        for count in thresholds.row_counts(thresholds.of_copies(device), 16):
            host = draws.ordinary(draws.generator(count), (count, 4, 4), dtype, few=True)
            with noting(name, dtype, count):
                actual = fetch(OF_STACKS[name](xp, place(host, device, name)), device)
                assert_same(actual, OF_STACKS[name](np, host), signed_zeros=False)


# Factorisations. Each check takes a way to call `xp.linalg` on NumPy arrays, a shape and a dtype.


def conditioned(shape, dtype):
    return residuals.well_conditioned(shape, dtype, draws.SEED)


def check_solve(run, shape, dtype):
    a, b = conditioned(shape, dtype), residuals.random((*shape[:-1], 9), dtype, draws.SEED)
    residuals.check_solve(a, b, run("solve", a, b))
    a[-1, -1, :] = np.nan
    solution = run("solve", a, b)
    assert np.isnan(solution[-1]).all()
    residuals.check_solve(a[:-1], b[:-1], solution[:-1])


def check_inv(run, shape, dtype):
    a = conditioned(shape, dtype)
    residuals.check_solve(a, np.broadcast_to(np.eye(shape[-1], dtype=dtype), shape), run("inv", a))
    a[-1, :, -1] = 0
    with pytest.raises(np.linalg.LinAlgError):
        run("inv", a)


def check_det(run, shape, dtype):
    a = conditioned(shape, dtype)
    residuals.check_determinant(a, run("det", a))
    a[0, :, -1], a[-1, -1, :] = 0, np.nan
    assert_same(abs(run("det", a)), np.array([0, np.nan], a.real.dtype))


def check_slogdet(run, shape, dtype):
    a = conditioned(shape, dtype)
    residuals.check_determinant(a, None, *run("slogdet", a))
    a[0, :, -1] = 0
    assert [part[0] for part in run("slogdet", a)] == [0, -np.inf]


def check_cholesky(run, shape, dtype):
    a = residuals.positive_definite(shape, dtype, draws.SEED)
    residuals.check_cholesky(a, run("cholesky", a))
    residuals.check_cholesky(a, residuals.adjoint(run("cholesky", a, upper=True)))
    a[-1, -1, -1] = -1
    with pytest.raises(np.linalg.LinAlgError):
        run("cholesky", a)


def check_qr(run, shape, dtype):
    a = residuals.random(shape, dtype, draws.SEED)
    a[-1, :, 0] = 0
    for mode in ("reduced", "complete"):
        residuals.check_qr(a, *run("qr", a, mode=mode), mode == "complete")


def check_eigh(run, shape, dtype):
    a = residuals.hermitian(shape, dtype, draws.SEED)
    residuals.check_eigh(a, *run("eigh", a))
    a[-1, -1, 0] = np.inf
    values, vectors = run("eigh", a)
    assert np.isnan(values[-1]).all() and np.isnan(vectors[-1]).all()
    residuals.check_eigh(a[:-1], values[:-1], vectors[:-1])


def check_eigvalsh(run, shape, dtype):
    a = residuals.hermitian(shape, dtype, draws.SEED)
    a[-1] = np.eye(shape[-1])  # every eigenvalue ties
    residuals.check_eigh(a, run("eigvalsh", a))


def check_svd(run, shape, dtype):
    a = residuals.random(shape, dtype, draws.SEED)
    a[-1, :, 0] = 0
    for full in (False, True):
        residuals.check_svd(a, *run("svd", a, full_matrices=full), full)


def check_svdvals(run, shape, dtype):
    a = residuals.random(shape, dtype, draws.SEED)
    residuals.check_svdvals(a, run("svdvals", a))
    a[-1, -1, -1] = np.nan
    with pytest.raises(np.linalg.LinAlgError):
        run("svdvals", a)


def check_eig(run, shape, dtype):
    a = residuals.random(shape, dtype, draws.SEED)
    values, vectors = map(extended, run("eig", a))
    residual = frobenius(extended(a) @ vectors - vectors * values[..., None, :])
    assert_within(residual, 16 * unit(a) * frobenius(a))
    assert_within(abs(frobenius(vectors) - math.sqrt(shape[-1])), 8 * unit(a) * shape[-1])


def check_eigvals(run, shape, dtype):
    a = residuals.hermitian(shape, dtype, draws.SEED)  # whose eigenvalues are well conditioned
    errors = abs(np.sort(run("eigvals", a)) - np.linalg.eigvalsh(double(a)))
    assert_within(errors, 16 * unit(a) * frobenius(a)[..., None])


def check_pinv(run, shape, dtype):
    a = conditioned(shape, dtype)
    expected = np.linalg.pinv(double(a))
    assert_within(frobenius(run("pinv", a) - expected), 16 * unit(a) * frobenius(expected))


def check_matrix_rank(run, shape, dtype):
    a = conditioned(shape, dtype)
    a[-1, :, 0] = 0
    assert_same(run("matrix_rank", a), np.linalg.matrix_rank(a))


def check_matrix_norm(run, shape, dtype):
    a = conditioned(shape, dtype)
    bound = 8 * unit(a) * frobenius(a)  # that of one singular value
    for order in ("fro", "nuc", 1, 2, -2, -math.inf):
        exact = np.linalg.matrix_norm(double(a), ord=order)
        terms = min(shape[-2:]) if order == "nuc" else 1
        assert_close(run("matrix_norm", a, ord=order), exact, terms * bound)


def squares(limits_of):
    return lambda device, dtype: [(n, n) for n in thresholds.sides(limits_of(device, dtype))]


def oblongs(device, dtype):
    orders = thresholds.sides(thresholds.of_jacobi(device, dtype))
    tall = [shape for shape in thresholds.qr_shapes(device, dtype) if shape[1] == 5]
    return [*((n, n) for n in orders), *((n, n + 3) for n in orders), *tall]


ELIMINATION, JACOBI = squares(thresholds.of_elimination), squares(thresholds.of_jacobi)
FACTORISATIONS = {
    "solve": (check_solve, ELIMINATION),
    "inv": (check_inv, ELIMINATION),
    "det": (check_det, ELIMINATION),
    "slogdet": (check_slogdet, ELIMINATION),
    "cholesky": (check_cholesky, squares(thresholds.of_cholesky)),
    "qr": (check_qr, thresholds.qr_shapes),
    "eigh": (check_eigh, JACOBI),
    "eigvalsh": (check_eigvalsh, JACOBI),
    "eig": (check_eig, JACOBI),
    "eigvals": (check_eigvals, JACOBI),
    "svd": (check_svd, oblongs),
    "svdvals": (check_svdvals, oblongs),
    "pinv": (check_pinv, oblongs),
    "matrix_rank": (check_matrix_rank, oblongs),
    "matrix_norm": (check_matrix_norm, oblongs),
}


def run_on(device, name, *hosts, **options):
    result = getattr(xp.linalg, name)(*(place(host, device, name) for host in hosts), **options)
    if isinstance(result, tuple):
        return [fetch(part, device) for part in result]
    return fetch(result, device)


def factored_dtypes(device, *key):
    """On OpenCL, that of the products, whose programs they then share."""
    return (
        draws.dtypes(device, "f") if draws.is_frugal(device) else draws.dtypes(device, "fc", *key)
    )


@pytest.mark.parametrize("name", FACTORISATIONS)
def test_factorisations(device, name):
    check, shapes_of = FACTORISATIONS[name]
    for dtype in factored_dtypes(device, name):
        for shape in shapes_of(device, dtype):
            with noting(name, dtype, shape):
                check(functools.partial(run_on, device), (2, *shape), dtype)


@pytest.mark.parametrize("name", ["solve", "cholesky", "qr", "eigh", "svdvals"])
def test_stacks_that_the_cpu_shares_out(name):
    check, _ = FACTORISATIONS[name]
    for count, order in thresholds.shared_stacks():
        if count > 1 or name == "cholesky":
            with noting(name, count, order):
                check(
                    functools.partial(run_on, xp.Device("cpu")), (count, order, order), xp.float64
                )


def test_long_back_substitutions(device):
    for dtype in factored_dtypes(device):
        for first, width in thresholds.of_substitution()[: None if draws.SWEEP else 1]:
            for n in thresholds.sides([first]):
                a, b = (residuals.random((n, m), dtype, draws.SEED) for m in (n, width))
                x, y = (xp.asarray(host, device=device) for host in (a, b))
                with noting(dtype, n, width):
                    residuals.check_solve(a, b, fetch(xp.linalg.solve(x, y), device))


# Transforms

TRANSFORMS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft", "fftn", "ifftn", "rfftn", "irfftn"]
TAKES_REAL, GIVES_REAL = ("rfft", "ihfft", "rfftn"), ("irfft", "hfft", "irfftn")
FREQUENCIES = ["fftfreq", "rfftfreq"]


@pytest.mark.parametrize("name", TRANSFORMS)
def test_transforms(device, name):
    shapes = [(3, length) for length in thresholds.transform_lengths()]
    shapes += thresholds.transform_shapes(device)
    for dtype in draws.dtypes(device, "c"):
        real = np.finfo(dtype).dtype
        for rows, length in shapes:
            shape = (rows, length // 2 + 1 if name in GIVES_REAL else length)
            host = residuals.random(shape, real if name in TAKES_REAL else dtype, draws.SEED)
            options = {"s": (rows, length), "axes": (0, 1)} if name[-1] == "n" else {"n": length}
            options["norm"] = draws.choose(["backward", "ortho", "forward"], name, length)
            x = place(host, device, name)
            with noting(name, dtype, shape, options):
                actual = fetch(getattr(xp.fft, name)(x, **options), device)
                assert actual.dtype == (real if name in GIVES_REAL else dtype)
                exact = getattr(np.fft, name)(extended(host), **options)
                residuals.check_transform(actual, exact, math.prod(options.get("s", [length])))


@pytest.mark.parametrize("name", FREQUENCIES)
def test_frequencies(device, name):
    limits = thresholds.of_operations(device)
    if name == "rfftfreq":
        limits = {2 * first - 2 for first in limits}
    for dtype in draws.dtypes(device, "f"):
        for n in thresholds.sides(limits):
            with noting(name, dtype, n):
                actual = fetch(getattr(xp.fft, name)(n, d=0.25, dtype=dtype, device=device), device)
                exact = np.rint(getattr(np.fft, name)(n) * n).astype(np.longdouble) * 4 / n
                assert actual.dtype == dtype
                assert_close(actual, exact, np.finfo(dtype).eps * abs(exact))


COVERED = {*PRODUCTS, *DOTS, *OF_STACKS, "__imatmul__"}
COVERED |= {f"linalg.{name}" for name in FACTORISATIONS}
COVERED |= {f"fft.{name}" for name in (*TRANSFORMS, *FREQUENCIES)}
