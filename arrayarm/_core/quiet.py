"""Calling NumPy without its floating-point warnings."""

import contextvars
import functools

import numpy as np

_context = contextvars.Context()
_context.run(functools.partial(np.seterr, all="ignore"))

# Use as `quiet().run(function, *args)`. It costs a tenth of `np.errstate`. A context can be
# entered only once at a time, hence the copy.
quiet = _context.copy
