"""No public function or operator is missing from the tables of this folder."""

import inspect
import operator

import test_sizes_elementwise
import test_sizes_linalg
import test_sizes_reductions
import test_sizes_structure

import arrayarm as xp

MODULES = (test_sizes_elementwise, test_sizes_linalg, test_sizes_reductions, test_sizes_structure)
COVERED = set().union(*(module.COVERED for module in MODULES))
# These touch no elements.
SIZELESS = {
    *("broadcast_shapes", "can_cast", "finfo", "iinfo", "isdtype", "result_type"),
    *("__array_namespace_info__", "default_device", "set_default_device"),
    *("get_num_threads", "set_num_threads", "profile", "synchronize"),
}


def public_functions():
    namespaces = {"": xp, "linalg.": xp.linalg, "fft.": xp.fft, "special.": xp.special}
    for prefix, namespace in namespaces.items():
        for name in namespace.__all__:
            member = getattr(namespace, name)
            is_function = callable(member) and not inspect.isclass(member)
            if is_function and not member.__module__.startswith("arrayarm._numpy"):
                yield prefix + name


def test_every_public_function_has_an_entry():
    assert set(public_functions()) - SIZELESS - COVERED == set()


def test_every_operator_has_an_entry():
    slots = {
        name for name in dir(operator) if name.startswith("__") and callable(vars(operator)[name])
    }
    slots |= {f"__r{name[2:]}" for name in slots}
    # These give Python values, or are refused.
    others = {"__index__", "__contains__", "__delitem__"}
    assert (slots & set(vars(xp.Array))) - others - COVERED == set()
