"""The standard's linear algebra extension, and `normalize`."""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from ._api import spelling as _spelling
from ._api.factorisations import (
    cholesky,
    det,
    eig,
    eigh,
    eigvals,
    eigvalsh,
    inv,
    matrix_rank,
    pinv,
    qr,
    slogdet,
    solve,
    svd,
    svdvals,
)
from ._api.linear_algebra import matmul, matrix_transpose, tensordot, vecdot
from ._api.matrix_functions import cross, diagonal, matrix_power, outer, trace
from ._api.norms import matrix_norm, normalize, vector_norm

__all__ = [
    "cholesky",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "normalize",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svdvals",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]

_spelling.advise_on_calls(globals())

if not _TYPE_CHECKING:  # which would then accept any name

    def __getattr__(name: str) -> object:
        raise _spelling.missing_name(__name__, name)
