"""The cpu device: our C kernels through cffi, and NumPy for the rest."""

from pkgutil import extend_path

__path__ = extend_path(__path__, __name__)  # as in _core
