"""xarray keeps our arrays, on their device."""

import numpy as np
import pytest
import xarray as xr
from downstream_checks import assert_matches, sample, to_numpy

import arrayarm as xp

CALLS = {
    "arithmetic": lambda a: (a - a.mean("x")) / a.std("x") + 2 * a.T,
    "ufunc": lambda a: np.exp(abs(a)),
    "sum": lambda a: a.sum("y"),
    "sum with NaN": lambda a: a.sum("y", skipna=False),
    "product": lambda a: a.prod("x"),
    "extremes": lambda a: a.max("x") - a.min(),
    "variance": lambda a: a.var("y", ddof=1),
    "median": lambda a: a.median("y"),
    "argmax": lambda a: a.argmax("y"),
    "count": lambda a: a.count("x"),
    "any": lambda a: (a > 1).any("y"),
    "cumsum": lambda a: a.cumsum("y"),
    "dot": lambda a: xr.dot(a.fillna(0), a.fillna(1), dim="y"),
    "where": lambda a: a.where(a > 0),
    "select": lambda a: a.sel(x=[30, 10]).isel(y=slice(1, 4)),
    "align": lambda a: a[1:] + a[:-1],
    "concat": lambda a: xr.concat([a, a], "z"),
    "shift": lambda a: a.shift(y=1),
    "pad": lambda a: a.pad(y=2, mode="wrap"),
    "stack": lambda a: a.stack(z=("y", "x")),
    "coarsen": lambda a: a.coarsen(y=4).mean(),
    "dataset": lambda a: xr.Dataset({"a": a}).mean("x")["a"],
    "rolling mean": lambda a: a.rolling(y=3, center=True, min_periods=1).mean(),
    "rolling std": lambda a: a.rolling(y=4).std(),
    "rolling in two dimensions": lambda a: a.rolling(x=2, y=3).max(),
    "rolling dataset": lambda a: xr.Dataset({"a": a}).rolling(y=2).sum()["a"],
    "round": lambda a: a.round(1) + a.round(),
    "differentiate": lambda a: a.differentiate("y", edge_order=2),
    "differentiate over equal gaps": lambda a: a.differentiate("x"),
    "quantile": lambda a: a.quantile([0.1, 0.9], "y"),
    "quantile with NaN": lambda a: a.quantile(0.3, "y", skipna=False),
    "groupby": lambda a: a.assign_coords(g=("y", [0, 1, 2] * 4)).groupby("g").std(),
    "integers": lambda a: (a > 0).astype(int, casting="safe").cumsum("y").std("x", ddof=1),
    "pad with means": lambda a: a.pad(y=1, mode="mean"),
    "pointwise": lambda a: a.isel(x=xr.Variable("p", [4, 1]), y=xr.Variable("p", [0, 5])),
    "xarray's ufuncs": lambda a: xr.ufuncs.arctan(a),
}
# xarray turns labels or masks into arrays for these, without saying where.
ON_DEFAULT_DEVICE = {
    "idxmax": lambda a: a.idxmax("y"),
    "idxmin of three dimensions": lambda a: xr.concat([a, -a], "z").idxmin("x"),
    "reindex": lambda a: a.reindex(x=[10, 15, 20]),
}
# xarray needs the data in host memory for these.
ON_HOST = {
    "idxmax of dates": lambda a: a.assign_coords(y=np.arange(12).astype("M8[s]")).idxmax("y"),
    "idxmax of names": lambda a: a.assign_coords(x=list("abcde")).idxmax("x"),
    "polyfit": lambda a: a.polyfit("y", 2).polyfit_coefficients,
    "polyfit without NaN": lambda a: a.fillna(0).polyfit("y", 1, full=True).polyfit_residuals,
    "interp": lambda a: a.interp(y=[1.5, 30.0]),
    "interp in two dimensions": lambda a: a.interp(x=[15, 42], y=[1.5, 30.0]),
    "cubic interp": lambda a: a.fillna(0).interp(y=[1.5, 30.0], method="cubic"),
    "dropna": lambda a: a.dropna("y"),
}


def labelled(data):
    coords = {"x": [10, 20, 30, 40, 50], "y": np.arange(12.0) ** 2}
    return xr.DataArray(data, dims=("x", "y"), coords=coords)


@pytest.fixture
def host():
    values = sample(5, 12)
    values[[0, 3], [2, 7]] = np.nan
    return values


def check(call, host, device):
    want, got = call(labelled(host)), call(labelled(xp.asarray(host, device=device)))
    assert got.dims == want.dims
    assert_matches(got.data, want.data, device)


@pytest.mark.parametrize("name", CALLS)
def test_call_matches_numpy(name, host, device):
    check(CALLS[name], host, device)


@pytest.mark.parametrize("name", ON_DEFAULT_DEVICE)
def test_call_on_the_default_device(name, host, device):
    with xp.default_device(device):
        check(ON_DEFAULT_DEVICE[name], host, device)


@pytest.mark.parametrize("name", ON_HOST)
def test_host_calls_run_on_cpu_and_raise_elsewhere(name, host, device):
    call, a = ON_HOST[name], labelled(xp.asarray(host, device=device))
    if str(device) == "cpu":
        xr.testing.assert_allclose(call(a).as_numpy(), call(labelled(host)))
    else:
        with pytest.raises(TypeError, match=r"to_device\('cpu'\)"):
            call(a)


def test_the_position_in_a_cpu_vector_selects(host):
    a, best = labelled(xp.asarray(host, device="cpu"))[0], np.nanargmax(host[0])
    assert a.idxmax().item() == best**2
    assert a.isel(a.argmax(...)).item() == host[0, best]


def test_moving_between_devices(host, device):
    original = xr.Dataset({"a": labelled(host).assign_attrs(units="m")})
    moved = xr.apply_ufunc(xp.asarray, original, kwargs={"device": device}, keep_attrs=True)
    assert_matches(moved.a.data, host, device)
    xr.testing.assert_identical(moved.a.copy(data=to_numpy(moved.a.data)), original.a)


def test_our_array_on_the_left_defers_to_xarray(device):
    host = sample(5, 12)
    x = xp.asarray(host, device=device)
    for got in (x + labelled(x), np.add(x, labelled(x))):
        assert isinstance(got, xr.DataArray)
        assert_matches(got.data, 2 * host, device)
