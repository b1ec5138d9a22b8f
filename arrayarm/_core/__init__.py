"""The compiled array core, and the tables and protocol that the backends share."""

import sys
from importlib.util import find_spec
from pkgutil import extend_path

# Python may be started in the source tree, which hides the installed package and has no binaries.
__path__ = extend_path(__path__, __name__)

if find_spec(f"{__name__}.array") is None:
    raise ImportError("arrayarm is not built; run `pip install .` in the source tree")

# The compiled modules turn the GIL on in a free-threaded Python, unless it is forced off.
if getattr(sys.flags, "gil", None) == 0:
    raise ImportError("arrayarm needs the GIL; run Python without PYTHON_GIL=0 or -X gil=0")
