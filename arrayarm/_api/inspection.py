"""The inspection namespace."""

from .._core import dtypes
from .._core.dtypes import DType
from .arguments import MAX_DIMENSIONS
from .data_types import isdtype
from .devices import Device, DeviceLike, all_devices, device_or_default


class Info:
    """What this namespace and its devices can do."""

    def capabilities(self) -> dict[str, bool | int]:
        """The optional features of the standard, which are the same on every device."""
        return {
            "boolean indexing": True,
            "data-dependent shapes": True,
            "max dimensions": MAX_DIMENSIONS,
        }

    def default_device(self) -> Device:
        """Where new arrays go now."""
        return device_or_default(None)

    def default_dtypes(self, *, device: DeviceLike | None = None) -> dict[str, DType]:
        """The default dtype of each kind. Without fp64 they are single precision."""
        home = device_or_default(device)
        return {
            "real floating": home._float,
            "complex floating": home._complex,
            "integral": dtypes.int64,
            "indexing": dtypes.int64,
        }

    def devices(self) -> tuple[Device, ...]:
        """The cpu, then each working OpenCL device, best first."""
        return all_devices()

    def dtypes(
        self, *, device: DeviceLike | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The dtypes that a device has, by name."""
        return {
            dtype.name: dtype
            for dtype in dtypes.STANDARD
            if dtype not in device_or_default(device)._lacks
            and (kind is None or isdtype(dtype, kind))
        }


def __array_namespace_info__() -> Info:
    """The inspection namespace."""
    return Info()
