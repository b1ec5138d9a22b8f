"""Build step: write the dtype and operation tables as a C header.

Usage: write_tables.py OUTPUT
"""

import importlib
import sys
from pathlib import Path
from types import ModuleType

CORE = Path(__file__).resolve().parent.parent


def header() -> str:
    # The real package cannot be imported until it is built, so a bare one stands in.
    package = sys.modules["tables"] = ModuleType("tables")
    package.__path__ = [str(CORE)]
    dtypes = importlib.import_module("tables.dtypes").TABLE
    operations = importlib.import_module("tables.operations")
    names, rows = operations.STEP_NAMES, operations.ALL_OPS
    costs = [rows[name].cost if name in rows else 1 for name in names]
    arities = [rows[name].arity if name in rows else int(name == "cast") for name in names]
    kinds = "".join(row.kind for row in dtypes.values())
    computed = [
        f"AA_{name if row.computed_as is None else row.computed_as}".upper()
        for name, row in dtypes.items()
    ]
    return f"""/* Generated from dtypes.py and operations.py. */
#pragma once
#include <stdint.h>

enum aa_dtype {{ {", ".join(f"AA_{name.upper()}" for name in dtypes)}, AA_DTYPES }};
static const uint8_t aa_sizes[] = {{{", ".join(f"sizeof({r.c_type})" for r in dtypes.values())}}};
static const char aa_kinds[] = "{kinds}";
static const uint8_t aa_computed_as[] = {{{", ".join(computed)}}};

enum aa_operation {{ {", ".join(f"AA_OP_{name.upper()}" for name in names)}, AA_OPERATIONS }};
static const uint8_t aa_arities[] = {{{", ".join(map(str, arities))}}};
static const uint8_t aa_costs[] = {{{", ".join(map(str, costs))}}};
"""


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(header(), encoding="utf-8")
