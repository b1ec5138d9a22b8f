"""The twiddles and chirps that are kept on a device."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from functools import cache

from ..._core.dtypes import DType
from ..._core.view import View
from ..runtime import Runtime

# Bounds on the tables kept for each device and dtype.
CACHED_TABLES = 64
CACHED_TABLE_BYTES = 64 << 20


class Tables:
    def __init__(self) -> None:
        self._kept: OrderedDict[object, tuple[View, ...]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: object, make: Callable[[], tuple[View, ...]]) -> tuple[View, ...]:
        kept = self._kept
        with self._lock:
            if key in kept:
                kept.move_to_end(key)
                return kept[key]
        tables = make()
        if sum(table.nbytes for table in tables) <= CACHED_TABLE_BYTES:
            with self._lock:
                kept[key] = tables
                while len(kept) > CACHED_TABLES or self.nbytes() > CACHED_TABLE_BYTES:
                    kept.popitem(last=False)
        return tables

    def nbytes(self) -> int:
        return sum(table.nbytes for tables in self._kept.values() for table in tables)


@cache
def tables_of(_rt: Runtime, _dtype: DType) -> Tables:
    return Tables()
