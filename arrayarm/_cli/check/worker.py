"""Opens devices and runs cases, in a process that a faulty kernel or driver may crash or hang.

Each line of input holds a task and its arguments.
"""

import faulthandler
import functools
import json
import signal
import sys
from dataclasses import asdict
from typing import Any

from ..._api.devices import CPU, Device, all_devices, find_device
from ..._neon import library, threads
from ..workers import Answer, answering
from . import trial
from .case import Case, Target
from .families import all_cases


def open_devices(name: str, wanted: str, every: bool) -> Answer:
    """The device of that name, or with `every` all of its kind, and their cases that are wanted."""
    left_out = []
    try:
        if every and name == "opencl":
            from ..._cl.devices import survey

            devices, left_out = all_devices()[1:], survey().left_out
        else:
            devices = (find_device(name),)
        drivers = [_driver_of(device) for device in devices]
    except (ValueError, RuntimeError) as error:
        return {"refusal": str(error)}
    found = [
        {
            "device": str(device),
            "driver": driver,
            "cases": [case for case in _cases_of(device) if wanted.lower() in case.lower()],
        }
        for device, driver in zip(devices, drivers, strict=True)
    ]
    return {"devices": found, "left_out": left_out}


def run_case(device: str, case: str) -> Answer:
    opened = find_device(device)
    return trial.run(_cases_of(opened)[case], opened)._asdict()


def _driver_of(device: Device) -> dict[str, Any]:
    if device is CPU:
        return {"isa": library.load().isa, "threads": threads.get_num_threads()}
    backend: Any = device._backend
    handle, configs = backend.runtime.device, backend.runtime.cl.device_fp_config
    return {
        **asdict(backend.runtime.info),
        "rounds_division": bool(handle.single_fp_config & configs.CORRECTLY_ROUNDED_DIVIDE_SQRT),
        "extensions": handle.extensions.split(),
    }


@functools.cache
def _cases_of(device: Device) -> dict[str, Case]:
    rounds_division = _driver_of(device).get("rounds_division", True)
    target = Target(device is CPU, device._backend.dtypes, rounds_division)
    if not target.is_cpu:
        from ..._cl import general

        # The first few functions would get kernels of their own, and so depend on earlier cases.
        general.OWN_KERNELS = 0
    return {case.name: case for case in all_cases(target)}


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command ends this process itself
    faulthandler.enable()
    faulthandler.register(signal.SIGTERM, chain=True)
    with answering() as reply:
        for task, arguments in map(json.loads, sys.stdin):
            reply(open_devices(**arguments) if task == "open" else run_case(**arguments))


if __name__ == "__main__":
    main()
