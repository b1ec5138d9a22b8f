"""What all views of one block of memory have in common: who else reads it or can change it."""

import sys
import weakref
from typing import Any, Protocol

import numpy as np

from ._core.protocol import HostArray


class Reader(Protocol):
    def evaluate(self) -> Any: ...


class Storage:
    """The bookkeeping of one buffer. Most storages never need any, so it is made on demand."""

    readers: set["weakref.ref[Reader]"] | None = None
    """Pending expressions that read this memory."""
    loans: set["weakref.ref[Any]"] | None = None
    """Living objects through which other libraries reach this memory."""
    lender: memoryview | None = None
    """Our one reference to the NumPy array whose memory this is, if it came from outside."""

    def add_reader(self, reader: "weakref.ref[Reader]") -> None:
        vars(self).setdefault("readers", set()).add(reader)

    def settle(self) -> None:
        """Evaluate whatever pending reads this memory, which is about to change."""
        while self.readers:
            for reference in self.readers.copy():
                if (reader := reference()) is not None:
                    reader.evaluate()
                self.readers.discard(reference)

    def lend(self, borrower: object) -> None:
        """Count the memory as shared for as long as `borrower` lives."""
        loans = vars(self).setdefault("loans", set())
        loans.add(_Loan(borrower, loans.discard))
        self.settle()

    def is_shared(self) -> bool:
        """Whether code outside arrayarm could change this memory unseen."""
        if self.loans:
            return True
        return self.lender is not None and not _is_sole_holder(self.lender)


class _Loan(weakref.ref[Any]):
    """A weak reference that can join a set although its NumPy array has no hash."""

    __slots__ = ()
    __hash__ = object.__hash__
    __eq__ = object.__eq__


def borrow(host: HostArray) -> tuple[HostArray, Storage]:
    """An array over the memory of `host`, and a storage that can tell who else holds it.

    NumPy points a view at the owner of its memory. The memoryview between the two keeps our own
    views out of the owner's reference count.
    """
    storage = Storage()
    storage.lender = host.data
    return np.asarray(storage.lender), storage


def lend(host: HostArray, storage: Storage) -> HostArray:
    """An array over the memory of `host` for use outside; any view of it keeps it alive."""
    loan = np.asarray(host.data)
    storage.lend(loan)
    return loan


def _reference_counts(lender: memoryview) -> list[int] | None:
    """The count of each array from the lender's to the owner, or None if NumPy is no owner."""
    counts = []
    link: Any = lender.obj
    while type(link) is np.ndarray and not weakref.getweakrefcount(link):
        counts.append(sys.getrefcount(link))
        if link.flags.owndata:
            return counts
        link = link.base
    return None


# What an array that nobody else holds counts differs between Python versions.
_UNSHARED_COUNTS = _reference_counts(np.empty(1).data) or []


def _is_sole_holder(lender: memoryview) -> bool:
    """True once the user has dropped the NumPy array, as in `asarray(rng.random(n))`."""
    counts = _reference_counts(lender)
    return counts is not None and all(count in _UNSHARED_COUNTS for count in counts)
