"""`arrayarm info`: the devices, what each can do, and why any OpenCL driver was left out."""

import argparse
import platform
from collections.abc import Iterable

import numpy as np

from .. import __array_api_version__, __array_namespace_info__, __version__
from .._cl import devices
from .._cl.runtime import DeviceInfo
from .._neon import library, threads
from .._neon.topology import Cluster, format_core_list

Rows = list[tuple[str, str]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(args: argparse.Namespace) -> int:
    cpu = _cpu_rows()
    print(
        f"arrayarm {__version__}, Array API {__array_api_version__}, "
        f"Python {platform.python_version()}, NumPy {np.__version__}"
    )
    _print_section(f"cpu: {platform.machine()}", cpu)
    survey = devices.survey()
    for index, device in enumerate(survey.usable):
        name = f"opencl:{index}"
        _print_section(f"{name}: {device.name}", _opencl_rows(name, device))
    if survey.left_out:
        _print_section("left out", survey.left_out)
    # Last, so that a default which cannot be used fails after the reasons have been shown.
    print(f"\ndefault device: {__array_namespace_info__().default_device()}")
    return 0


def _cpu_rows() -> Rows:
    isa, plan = library.load().isa, library.pool_plan()
    mixed = any(cluster.little for cluster in plan.clusters)
    sizes = zip(("L1", "L2", "last level"), plan.caches, strict=True)
    caches = ", ".join(f"{level} {_size(size)}" for level, size in sizes if size)
    cores = format_core_list(plan.cores)
    return [
        ("instruction set", f"{isa} (available: {', '.join(library.available_isas())})"),
        ("features", " ".join(library.features_in_use()) or "none"),
        ("threads", f"{threads.get_num_threads()} ({plan.reason}), on cores {cores}"),
        *(("cluster", _describe_cluster(cluster, mixed)) for cluster in plan.clusters),
        ("caches", caches or "not reported"),
        ("dtypes", _dtypes("cpu")),
    ]


def _describe_cluster(cluster: Cluster, mixed: bool) -> str:
    facts = (
        f"cores {format_core_list(cluster.cores)}",
        cluster.design,
        cluster.max_mhz and f"up to {cluster.max_mhz} MHz",
        mixed and ("little" if cluster.little else "big"),
    )
    return ", ".join(str(fact) for fact in facts if fact)


def _opencl_rows(name: str, device: DeviceInfo) -> Rows:
    shared = ", shared with the host" if device.unified else ""
    return [
        ("kind", f"{'GPU' if device.is_gpu else 'not a GPU'}, by {device.vendor}"),
        ("driver", device.driver),
        ("compute units", str(device.compute_units)),
        ("work-group", f"{device.max_group} items, {_size(device.local_bytes)} of local memory"),
        ("memory", f"{_size(device.global_bytes)}{shared}; {_size(device.max_alloc)} an array"),
        ("dtypes", _dtypes(name)),
    ]


def _dtypes(device: str) -> str:
    return " ".join(__array_namespace_info__().dtypes(device=device))


def _size(size: int) -> str:
    for unit, shift in (("GiB", 30), ("MiB", 20), ("KiB", 10)):
        if size >> shift:
            return f"{size / (1 << shift):.4g} {unit}"
    return f"{size} bytes"


def _print_section(title: str, rows: Iterable[tuple[str, str]]) -> None:
    print(f"\n{title}")
    for label, value in rows:
        print(f"  {label + ':':<17} {value}", flush=True)
