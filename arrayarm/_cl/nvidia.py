"""What only NVIDIA's own driver offers. PoCL on CUDA, as on a Jetson, names the same vendor."""

from .runtime import Runtime


def register_limit(rt: Runtime, registers: int) -> str:
    """The build option that caps a work-item's registers, if there is one. 0 asks for no cap."""
    if registers and _offers(rt, "cl_nv_compiler_options"):
        return f"-cl-nv-maxrregcount={registers}"
    return ""


def ptx_capability(rt: Runtime) -> int:
    """The compute capability that inline PTX may assume, with 9.0 as 90; 0 where none may be used.

    PoCL makes a kernel's code at its first launch, when it is too late to choose another kernel.
    """
    if not _offers(rt, "cl_nv_device_attribute_query") or "pocl" in rt.info.driver.lower():
        return 0
    return int(10 * rt.device.compute_capability_major_nv + rt.device.compute_capability_minor_nv)


def _offers(rt: Runtime, extension: str) -> bool:
    return extension in rt.device.extensions.split()
