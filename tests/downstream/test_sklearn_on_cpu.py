"""Estimators that scikit-learn has not ported to the array API, given cpu arrays."""

import numpy as np
import pytest
import sklearn
from sklearn.base import clone, is_regressor
from sklearn.cluster import KMeans
from sklearn.covariance import OAS, EmpiricalCovariance
from sklearn.ensemble import RandomForestClassifier
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.linear_model import Lasso, LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import arrayarm as xp

METHODS = ("predict", "predict_proba", "transform", "kneighbors")
WITH_DISPATCH = [
    KNeighborsClassifier(),
    KNeighborsClassifier(algorithm="brute", weights="distance"),
    KNeighborsClassifier(metric="cosine"),
    KMeans(3, init="random", random_state=0),
    LinearRegression(),
    Lasso(0.1),
    SVC(),
    GaussianProcessRegressor(),
    EmpiricalCovariance(),
    OAS(),
]
WITHOUT_DISPATCH = [KMeans(3, random_state=0), RandomForestClassifier(3, random_state=0)]


def outcomes(model, convert, dtype="f8", names=None):
    rng = np.random.default_rng(0)
    train, test = rng.normal(size=(2, 64, 4)).astype(dtype)
    targets = train[:, 0] + train[:, 1] ** 2
    if not is_regressor(model):
        targets = np.digitize(targets, [0, 1.5])
    train, test = convert(train), convert(test)
    targets = convert(targets) if names is None else names[targets]
    model = clone(model).fit(train, targets)
    results = [getattr(model, name)(test) for name in METHODS if hasattr(model, name)]
    pipeline = make_pipeline(StandardScaler(), model)
    scores = cross_val_score(pipeline, train, targets, cv=2, error_score="raise")
    return [np.asarray(each) for each in (*results, model.score(test, targets), scores)]


def check(model, dispatch, **options):
    with sklearn.config_context(array_api_dispatch=dispatch):
        results = outcomes(model, lambda x: xp.asarray(x, device="cpu"), **options)
    for got, want in zip(results, outcomes(model, np.asarray, **options), strict=True):
        if want.dtype.kind == "f":
            np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-5)
        else:
            np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize("model", WITH_DISPATCH, ids=repr)
def test_with_dispatch(model):
    check(model, dispatch=True)


def test_neighbours_of_float32_data_with_named_classes():
    check(KNeighborsClassifier(), dispatch=True, dtype="f4", names=np.array(["a", "b", "c"]))


@pytest.mark.parametrize("model", WITHOUT_DISPATCH, ids=repr)
def test_without_dispatch(model):
    check(model, dispatch=False)
