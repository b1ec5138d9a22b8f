"""Reductions and normalize, through the general kernels and each geometry of the generated ones."""

import itertools
import math

import numpy as np
import pytest
from kernel_helpers import assert_identical, mirror, program, runtime_of

import arrayarm as xp
from arrayarm._api import statistical
from arrayarm._cl import elementwise, loops, reduce
from arrayarm._core.dtypes import real_of

INF, NAN = math.inf, math.nan
ORDERS = [0, 1, 2, 3, 0.5, -1, -2.5, 40, INF, -INF]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture
def rt(opencl):
    return runtime_of(opencl)


@pytest.fixture
def gpu(opencl):
    """Planned as a GPU is, whatever the device."""
    return runtime_of(opencl, is_gpu=True)


@pytest.fixture
def generated(monkeypatch):
    monkeypatch.setattr(elementwise, "GENERATE_FROM", 1)


def noise(*shape, dtype="float32"):
    parts = np.random.default_rng(shape).normal(size=(2, *shape))
    return (parts[0] + 1j * parts[1] if "complex" in dtype else parts[0] * 3).astype(dtype)


def run(rt, kind, host, axes=None, parameter=0, dtype=None):
    axes = tuple(range(host.ndim)) if axes is None else axes
    if dtype is None:
        fixed = {"argmin": "int64", "argmax": "int64", "all": "bool", "any": "bool"}
        dtype = fixed.get(
            kind, real_of(host.dtype) if kind in ("var", "std", "norm") else host.dtype
        )
    return rt.download(reduce.reduce(rt, kind, mirror(rt, host), axes, np.dtype(dtype), parameter))


def higher(host):
    return host.astype(np.result_type(host, np.longdouble if host.real.itemsize == 8 else float))


def assert_near(got, exact, epsilons):
    np.testing.assert_allclose(got, exact, epsilons * np.finfo(got.dtype).eps)


def exact_norm(host, axes, order, keepdims=False):
    return np.linalg.vector_norm(higher(host), axis=axes, ord=order, keepdims=keepdims)


def kernels(profile):
    return [event for event in profile.events if event.kind == "kernel"]


def every_axis_tuple(ndim):
    return [axes for n in range(ndim + 1) for axes in itertools.combinations(range(ndim), n)]


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint32", "int64", "uint64"])
def test_integer_reductions(rt, dtype):
    host = (noise(4, 5, 6) * 2.0**59).astype("int64") // 12345
    host = (host > 0 if dtype == "bool" else host.astype(dtype)).transpose(1, 2, 0)[::-1]
    for axes in every_axis_tuple(3):
        for kind in ("sum", "prod"):
            assert_identical(
                run(rt, kind, host, axes), np.array(getattr(np, kind)(host, axes, dtype))
            )
        for kind in ("min", "max", "all", "any"):
            assert_identical(run(rt, kind, host, axes), np.array(getattr(np, kind)(host, axes)))
    for kind in ("argmin", "argmax"):
        assert run(rt, kind, host) == getattr(np, kind)(host)
        assert_identical(run(rt, kind, host, (1,)), getattr(np, kind)(host, 1))


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_floating_reductions(rt, dtype):
    host = (noise(4, 5, 6, dtype=dtype) + 20).transpose(2, 0, 1)[:, ::-1]
    for axes in every_axis_tuple(3):
        assert_near(run(rt, "sum", host, axes), higher(host).sum(axes), 1)
        assert_near(run(rt, "mean", host, axes), higher(host).mean(axes), 2)
        assert_near(run(rt, "var", host, axes), higher(host).var(axes), 4)
        assert_near(run(rt, "std", host, axes, 1), higher(host).std(axes, ddof=1), 4)
        for order in ORDERS:
            assert_near(run(rt, "norm", host, axes, order), exact_norm(host, axes, order), 8)
    assert_near(run(rt, "prod", host, (0,)), higher(host).prod(0), 8)
    assert run(rt, "all", np.array([NAN, 1e-30], dtype))
    assert not run(rt, "any", np.array([0, -0.0], dtype))


def test_reductions_of_nothing(opencl):
    def run(kind, host, axes, parameter=0):
        dtype = np.dtype(bool) if kind in ("all", "any") else host.dtype
        x = xp.asarray(host, device=opencl)
        return np.asarray(
            statistical.reduce(kind, x, axes, False, dtype, parameter).to_device("cpu")
        )

    host = np.empty((2, 0), "float32")
    wanted = {"sum": 0, "prod": 1, "mean": NAN, "var": NAN, "all": True, "any": False, "norm": 0}
    for kind, want in wanted.items():
        np.testing.assert_array_equal(run(kind, host, (1,), 2), [want, want])
    assert run("norm", host, (0, 1), -1) == INF
    assert np.isnan(run("mean", host.astype("complex64"), (0, 1)).imag)
    assert run("sum", host, (0,)).shape == (0,)


def test_infinities_and_nans(gpu):
    rows = [[1, INF, 2], [INF, 1, -INF], [NAN, INF, 1], [1, 2, NAN], [0, 0, 0], [0, 3, -INF]]
    host = np.repeat(np.array(rows, "float32"), 100, axis=1)
    for kind in ("sum", "min", "max", "var", "argmin", "argmax"):
        np.testing.assert_array_equal(run(gpu, kind, host, (1,)), getattr(np, kind)(host, 1), kind)
    for order in ORDERS:
        assert_near(run(gpu, "norm", host, (1,), order), exact_norm(host, 1, order), 16)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_norms_neither_overflow_nor_vanish(gpu, dtype):
    info = np.finfo(dtype)
    scales = np.exp2(np.linspace(info.minexp + 30, info.maxexp - 16, 23))[:, None]
    level = (noise(23, 300, dtype=dtype) * scales).astype(dtype)
    rising = (noise(40, 23, dtype=dtype) * scales.T).astype(dtype)
    for host, order in itertools.product((level, rising, rising[:, ::-1]), (1, 2, 3, 7.5, -2)):
        assert_near(run(gpu, "norm", host, (1,), order), exact_norm(host, 1, order), 8)
    level[:, :200] = 0  # zeros must not decide the scale
    for host in (level, level[:, ::-1]):
        assert_near(run(gpu, "norm", host, (1,), 2), exact_norm(host, 1, 2), 8)


def test_variance_far_from_zero_and_after_an_outlier(rt):
    host = noise(2, 100_000) / 3
    host[0] += 1e6
    host[1, 0] = 1e4
    assert_near(run(rt, "var", host, (1,)), higher(host).var(1), 4)


@pytest.mark.parametrize("is_gpu", [False, True])
def test_long_sums_do_not_drift(opencl, is_gpu):
    rt, tenth, length = runtime_of(opencl, is_gpu=is_gpu), np.float32(0.1), 2**22 + 3
    assert_near(run(rt, "sum", np.full(length, tenth)), float(tenth) * length, 1)
    columns = np.full((length // 4, 2), tenth)
    assert_near(run(rt, "norm", columns, (0,), 2), float(tenth) * math.sqrt(length // 4), 2)


# A shape, a view of it and the axes, for each way of spreading work.
GEOMETRIES = {
    "flat with a tail": ((100_003,), np.s_[:], (0,)),
    "long rows": ((5, 30_000), np.s_[:], (1,)),
    "rows that share a group": ((700, 100), np.s_[:], (1,)),
    "rows of 16": ((3000, 16), np.s_[:], (1,)),
    "rows of 3": ((3003, 3), np.s_[:], (1,)),
    "short rows with a tail": ((3000, 8), np.s_[:, :7], (1,)),
    "short columns": ((3, 3002), np.s_[:], (0,)),
    "unaligned rows": ((90, 1001), np.s_[:, 1:], (1,)),
    "columns": ((900, 200), np.s_[:], (0,)),
    "three columns": ((40_000, 3), np.s_[:], (0,)),
    "a middle axis": ((7, 500, 12), np.s_[::-1], (1,)),
}


@pytest.mark.parametrize("name", GEOMETRIES)
def test_the_first_of_equals_in_each_geometry(gpu, generated, name):
    shape, key, (axis,) = GEOMETRIES[name]
    host = np.round(noise(*shape) / 4)[key]
    for _ in range(2):
        assert_identical(run(gpu, "argmax", host, (axis,)), np.array(host.argmax(axis)))
        host[host == -2] = NAN
    host[...] = -INF
    assert not run(gpu, "argmax", host, (axis,)).any()
    np.moveaxis(host, axis, 0)[-1] = 0
    assert (run(gpu, "argmax", host, (axis,)) == host.shape[axis] - 1).all()


@pytest.mark.parametrize("name", ["long rows", "rows of 3", "columns", "three columns"])
def test_normalize_is_one_kernel(gpu, generated, name):
    shape, key, axes = GEOMETRIES[name]
    host = noise(*shape)[key]
    np.moveaxis(host, axes[0], 0)[:, 1] *= 1e-20
    x = mirror(gpu, host)
    with xp.profile() as profile:
        result = reduce.normalize(gpu, x, axes, 2, 1e-12)
    assert [event.name for event in kernels(profile)] == ["normalize"]
    assert_near(gpu.download(result), host / np.maximum(exact_norm(host, axes, 2, True), 1e-12), 3)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_normalize_over_any_axes(rt, dtype):
    host = noise(4, 5, 6, dtype=dtype).transpose(1, 2, 0)[::-1]
    for axes, order in itertools.product(every_axis_tuple(3), (1, 2, 3, INF)):
        got = rt.download(reduce.normalize(rt, mirror(rt, host), axes, order, 1e-12))
        assert_near(got, host / exact_norm(host, axes, order, True), 8)


def test_normalize_splits_a_few_long_vectors(gpu, monkeypatch):
    monkeypatch.setattr("arrayarm._cl.reduce_plan.SPLIT_NORMALIZE_FROM", 1)
    host = noise(2, 20_000, dtype="complex64")
    got = gpu.download(reduce.normalize(gpu, gpu.upload(host), (1,), 2, 1e-12))
    assert_near(got, host / exact_norm(host, 1, 2, True), 3)


@pytest.mark.parametrize("dtype", ["int16", "uint64"])
def test_integer_extremes_can_win(rt, generated, dtype):
    info = np.iinfo(dtype)
    host = np.full((2, 40), info.max, dtype)
    host[1, [9, 30]] = info.max - 1, info.min
    assert run(rt, "argmin", host, (1,)).tolist() == [0, 30]


def test_flat_positions_are_row_major_in_any_layout(gpu, generated):
    host = np.zeros((300, 400), "int8").T
    host[[9, 7, 7, 8], [0, 250, 299, 1]] = -128
    assert run(gpu, "argmin", host) == 7 * 300 + 250


def test_variance_down_columns(gpu, generated):
    host = noise(3001, 40) + 1000
    host[:, :10] = host[0, :10]
    host[1500:, 5:10] += 0.1
    host[[0, 1, 3000], [10, 11, 12]] = 1e7
    host[:, 13:15] *= np.float32([1e-15, 1e15])
    assert_near(run(gpu, "var", host, (0,), 1), higher(host).var(0, ddof=1), 4)


def test_axes_that_do_not_collapse_with_64_bit_indices(gpu, generated, monkeypatch):
    monkeypatch.setattr(loops, "NARROW_LIMIT", 1)
    host = noise(9, 10, 11, 12, dtype="int16")
    assert_identical(run(gpu, "sum", host, (1, 3), dtype="int64"), host.sum((1, 3), "int64"))


def test_more_axes_than_a_kernel_has_loops(rt):
    host, axes = noise(*[2] * 15, dtype="int16"), tuple(range(0, 15, 2))
    assert_identical(run(rt, "max", host, axes), host.max(axes))


def test_an_expression_is_reduced_in_its_own_kernel(gpu):
    points, centres = noise(501, 1, 8), noise(64, 8)
    squares = program(("square", ("subtract", gpu.upload(points), gpu.upload(centres))))
    with xp.profile() as profile:
        result = reduce.reduce(gpu, "sum", squares, (2,), points.dtype, 0)
    assert [event.kind for event in profile.events if event.kind != "compile"] == ["kernel"]
    assert_near(gpu.download(result), higher((points - centres) ** 2).sum(2), 1)


def test_a_row_statistic_is_broadcast_into_a_reduction(gpu):
    x, shift = noise(60, 400), noise(60, 1)
    above = program(("greater", ("add", gpu.upload(x), np.float32(-8)), gpu.upload(shift)))
    result = reduce.reduce(gpu, "any", above, (1,), np.dtype(bool), 0)
    assert_identical(gpu.download(result), (x - 8 > shift).any(1))


@pytest.mark.oclgrind
@pytest.mark.parametrize("kernel", ["general", "generated"])
def test_every_reduction_kernel_on_a_tiny_array(gpu, kernel, monkeypatch):
    monkeypatch.setattr("arrayarm._cl.reduce_geometry.GPU_MIN_RUN", 1)
    if kernel == "generated":
        monkeypatch.setattr(elementwise, "GENERATE_FROM", 1)
    host = noise(200, 12)
    assert run(gpu, "argmax", host.ravel()[:-1]) == host.ravel()[:-1].argmax()
    assert_identical(run(gpu, "argmax", host[:131, :3], (1,)), host[:131, :3].argmax(1))
    got = gpu.download(reduce.normalize(gpu, gpu.upload(host), (0,), 2, 0))
    assert_near(got, host / exact_norm(host, 0, 2), 3)
    assert_near(run(gpu, "var", host, (0,)), higher(host).var(0), 4)
