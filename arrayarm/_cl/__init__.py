"""The OpenCL device: kernels built at run time through pyopencl."""

from pkgutil import extend_path

__path__ = extend_path(__path__, __name__)  # as in _core
