"""Data stays on the device. test_cl_linalg.py and test_cl_fft.py count their own transfers."""

import numpy as np
import pytest

import arrayarm as xp
from arrayarm._core.operations import OPS

# Less than one row. A count takes 8 bytes, and each check of indices 24.
FEW_SCALARS_BYTES = 128
SIDE = 48  # too small for any work to be deferred

# Each takes a float32 matrix, a vector of valid indices, and a mask.
CALLS = {
    "asarray": lambda x, i, m: xp.asarray(x, dtype=xp.int8, copy=True),
    "astype": lambda x, i, m: xp.astype(x, xp.complex64),
    "broadcast_arrays": lambda x, i, m: xp.broadcast_arrays(x, i),
    "broadcast_to": lambda x, i, m: xp.broadcast_to(i, x.shape),
    "clip": lambda x, i, m: xp.clip(x, -1, x.T),
    "concat": lambda x, i, m: xp.concat([x, x.T]),
    "cumulative_prod": lambda x, i, m: xp.cumulative_prod(x, axis=0),
    "cumulative_sum": lambda x, i, m: xp.cumulative_sum(x, axis=1, include_initial=True),
    "expand_dims": lambda x, i, m: xp.expand_dims(x, axis=0),
    "from_dlpack": lambda x, i, m: xp.from_dlpack(x, copy=True),
    "full_like": lambda x, i, m: xp.full_like(x, 2),
    "isin": lambda x, i, m: xp.isin(i, i[::2]),
    "matmul": lambda x, i, m: x @ x,
    "meshgrid": lambda x, i, m: xp.meshgrid(i, i),
    "moveaxis": lambda x, i, m: xp.moveaxis(x, 0, 1),
    "permute_dims": lambda x, i, m: xp.permute_dims(x, (1, 0)),
    "pow": lambda x, i, m: i**i,
    "repeat": lambda x, i, m: xp.repeat(x, i, axis=0),
    "reshape": lambda x, i, m: xp.reshape(x.T, (-1,)),
    "roll": lambda x, i, m: xp.roll(x, 5),
    "searchsorted": lambda x, i, m: xp.searchsorted(i, i),
    "squeeze": lambda x, i, m: xp.squeeze(x[:1], axis=0),
    "stack": lambda x, i, m: xp.stack([x, x]),
    "take": lambda x, i, m: xp.take(x, i, axis=1),
    "take_along_axis": lambda x, i, m: xp.take_along_axis(x, i[:, None], axis=1),
    "tensordot": lambda x, i, m: xp.tensordot(x, x),
    "tile": lambda x, i, m: xp.tile(x, (2, 2)),
    "vecdot": lambda x, i, m: xp.vecdot(x, x),
    "where": lambda x, i, m: xp.where(m, x, 0),
    "arange": lambda x, i, m: xp.arange(x.size, device=x.device),
    "eye": lambda x, i, m: xp.eye(SIDE, device=x.device),
    "full": lambda x, i, m: xp.full(x.shape, 2.5, device=x.device),
    "linspace": lambda x, i, m: xp.linspace(0, 1, x.size, device=x.device),
    "get by indices": lambda x, i, m: x[i, i],
    "get by mask": lambda x, i, m: x[m],
    "set by indices": lambda x, i, m: x.__setitem__(i, x.T),
    "set by mask": lambda x, i, m: x.__setitem__(m, x.T[m]),
}
OF_ONE_MATRIX = """
    all any argmax argmin argsort count_nonzero diff empty_like flip imag matrix_transpose max mean
    min nonzero ones_like prod real sort std sum tril triu unique_all unique_counts unique_inverse
    unique_values unstack var zeros_like
"""


def call(name, x, indices, mask):
    if name in CALLS:
        return CALLS[name](x, indices, mask)
    if name not in OPS:
        return getattr(xp, name)(x)
    return getattr(xp, name)(*[x if "f" in OPS[name].kinds else indices] * OPS[name].arity)


@pytest.mark.parametrize(
    "name", sorted({*CALLS, *OF_ONE_MATRIX.split(), *(OPS.keys() & set(xp.__all__))})
)
def test_only_a_few_scalars_cross(opencl, name):
    host = np.random.default_rng(0).normal(size=(SIDE, SIDE)).astype("float32")
    operands = [xp.asarray(h, device=opencl) for h in (host, np.arange(SIDE), host > 0)]
    with xp.profile() as profile:
        call(name, *operands)
    assert "numpy" not in {event.kind for event in profile.events}
    moved = sum(event.nbytes for event in profile.events if event.kind == "transfer")
    assert moved <= FEW_SCALARS_BYTES
