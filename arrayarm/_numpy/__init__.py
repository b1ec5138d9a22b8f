"""NumPy's functions and methods, written over the standard's, with a module for each topic.

`np.f(x)`, `x.f()` and `arrayarm.numpy.f(x)` all end here. docs/architecture.md gives the way.
"""
