"""The standard's Fourier transform extension."""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from ._api import spelling as _spelling
from ._api.fourier import (
    fft,
    fftfreq,
    fftn,
    fftshift,
    hfft,
    ifft,
    ifftn,
    ifftshift,
    ihfft,
    irfft,
    irfftn,
    rfft,
    rfftfreq,
    rfftn,
)

__all__ = [
    "fft",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfftn",
    "rfft",
    "rfftfreq",
    "rfftn",
]

_spelling.advise_on_calls(globals())

if not _TYPE_CHECKING:  # which would then accept any name

    def __getattr__(name: str) -> object:
        raise _spelling.missing_name(__name__, name)
