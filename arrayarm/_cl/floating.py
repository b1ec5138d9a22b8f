"""What the host needs to build on kernels/floating.cl."""

from .._core.dtypes import DType, complex_of, float32, real_of
from .sources import c_type, load

# Left free, since drivers keep a little local memory for arguments and alignment.
RESERVED_LOCAL_BYTES = 256


def floating_source(dtype: DType, *names: str, **defines: object) -> str:
    """Kernel files in which `scalar` is a floating dtype."""
    real = real_of(dtype)
    return load(
        "floating",
        *names,
        REAL=c_type(real),
        REAL2=c_type(complex_of(dtype)),
        SINGLE=real == float32,
        COMPLEX=dtype.kind == "c",
        **defines,
    )
