"""Whole programs give NumPy's results on the cpu, at a size where they fuse and use the pool."""

import numpy
import pytest
from workloads import WORKLOADS

import arrayarm as xp
import arrayarm.numpy as np


@pytest.mark.parametrize("workload", WORKLOADS)
def test_result_is_numpys(workload):
    with xp.default_device("cpu"):
        found = numpy.asarray(workload(np, 150))
    wanted = workload(numpy, 150)
    bound = {"float64": 1e-10, "float32": 1e-4, "uint8": 0}[wanted.dtype.name]
    numpy.testing.assert_allclose(found, wanted, 0, bound * abs(wanted).max(), strict=True)
