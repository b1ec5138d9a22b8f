from .._core.view import View
from .kernels import Kernels

class Selection(Kernels):
    def nonzero(self, mask: View) -> tuple[View, ...]: ...
