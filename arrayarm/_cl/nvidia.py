"""What only NVIDIA's own driver offers. PoCL on CUDA, as on a Jetson, names the same vendor."""

import re

from .runtime import BuildError, Runtime

_HOPPER_MARK = b"//sm_90a "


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


def unlock_hopper(ptx: bytes) -> bytes:
    """A binary, which is PTX text, with the instructions that only compute capability 9.0 has.

    The compiler cannot be asked for their target, so sources hold them in marked comments.
    """
    ptx, targets = re.subn(rb"\.target\s+sm_90\b", b".target sm_90a", ptx)
    if targets != 1 or _HOPPER_MARK not in ptx:  # without them the kernel would run, and be wrong
        raise BuildError("the binary is not PTX for sm_90 that has kept its comments")
    return ptx.replace(_HOPPER_MARK, b"")


def _offers(rt: Runtime, extension: str) -> bool:
    return extension in rt.device.extensions.split()
