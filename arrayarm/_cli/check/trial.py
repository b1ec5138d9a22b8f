"""Runs one case on a device, and judges what it gives."""

import traceback

import numpy as np

import arrayarm

from ..._api.devices import CPU, Device
from ..._cl.driver import DeviceLostError
from ..._core.protocol import HostArray
from .case import Case, Hosts, evaluate
from .comparison import Verdict, compare
from .results import Outcome, Status


def run(case: Case, device: Device) -> Outcome:
    """The call runs twice, since a profile changes its way.

    Inside one, a large expression waits for its own OpenCL kernel, and the kernels are named.
    Outside, launches queue without waiting and short calls take shortcuts, as in a user's program.
    """
    try:
        with np.errstate(all="ignore"):
            hosts = case.draw_operands()
        with arrayarm.profile() as profile:
            profiled = _results(case, hosts, device)
        events = (event for event in profile.events if event.kind in ("kernel", "numpy"))
        kernels = list(dict.fromkeys(f"{event.name} {event.detail}".strip() for event in events))
        verdict = _judge(case, hosts, profiled)
        if not verdict.failure:
            plain = _results(case, hosts, device)
            if list(map(_identity, plain)) != list(map(_identity, profiled)):
                verdict = _judge(case, hosts, plain)
    except Exception as error:
        summary = " ".join(f"{type(error).__name__}: {error}".split())[:300]
        status: Status = "crashed" if isinstance(error, DeviceLostError) else "raised"
        return Outcome(status, summary, log=traceback.format_exc())
    if verdict.failure:
        return Outcome("differs", verdict.failure, verdict.elements, kernels)
    return Outcome("agrees", kernels=kernels, share_of_bound=verdict.share_of_bound)


def _results(case: Case, hosts: Hosts, device: Device) -> list[HostArray]:
    # Copies, since nothing fuses on memory that is shared with NumPy.
    operands = {name: arrayarm.asarray(x, device=device, copy=True) for name, x in hosts.items()}
    with arrayarm.default_device(device):
        return [np.array(x.to_device(CPU)) for x in evaluate(case.call, arrayarm, operands)]


def _identity(x: HostArray) -> tuple[object, ...]:
    return x.dtype, x.shape, x.tobytes()


def _judge(case: Case, hosts: Hosts, results: list[HostArray]) -> Verdict:
    share = 0.0
    with np.errstate(all="ignore"):
        expects_nan = any(np.isnan(x).any() for x in hosts.values())
        for comparison in case.judge(case.call, hosts, *results):
            if (verdict := compare(comparison, expects_nan)).failure:
                return verdict
            share = max(share, verdict.share_of_bound)
    return Verdict(share_of_bound=share)
