"""Decides which cores the thread pool runs on, and how many threads it starts with."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from . import cgroups, topology
from .system_files import positive_number

MAX_THREADS = 256  # AA_MAX_THREADS in src/api/runtime.h


class Plan(NamedTuple):
    clusters: list[topology.Cluster]
    cores: list[int]
    caches: topology.Caches
    threads: int
    reason: str
    """What settled the number of threads."""


def plan(environment: Mapping[str, str], allowed: Collection[int], root: str = "") -> Plan:
    """Plan for a process whose affinity is `allowed`, on the system mounted at `root`."""
    sysfs = root + topology.SYSFS
    clusters = topology.read_clusters(allowed, sysfs)
    cores = _choose_cores(environment.get("ARRAYARM_CORES", ""), clusters, allowed)
    threads, reason = _count_threads(environment, len(cores), cgroups.cpu_quota(root))
    return Plan(clusters, cores, topology.read_caches(cores, sysfs), threads, reason)


def _choose_cores(
    setting: str, clusters: list[topology.Cluster], allowed: Collection[int]
) -> list[int]:
    choice = setting.strip().lower() or "all"
    if choice not in ("all", "big", "little"):
        raise ValueError(f"ARRAYARM_CORES={setting!r} is not valid; use all, big or little")
    wanted = {
        core
        for cluster in clusters
        if choice == ("little" if cluster.little else "big")
        for core in cluster.cores
    }
    # With no such core in reach, as on a chip with one kind, every allowed core serves.
    return sorted(wanted.intersection(allowed) or allowed)


def _count_threads(
    environment: Mapping[str, str], cores: int, quota: int | None
) -> tuple[int, str]:
    if setting := environment.get("ARRAYARM_NUM_THREADS", "").strip():
        threads = positive_number(setting)
        if threads is None or threads > MAX_THREADS:
            raise ValueError(
                f"ARRAYARM_NUM_THREADS={setting!r} is not valid; "
                f"use a whole number from 1 to {MAX_THREADS}"
            )
        return threads, "ARRAYARM_NUM_THREADS"

    # OpenMP allows a count for each level of nesting. A bad value is its own runtime's to report.
    openmp = positive_number(environment.get("OMP_NUM_THREADS", "").partition(",")[0])
    limits = {
        "one per core": cores,
        "cgroup quota": quota or cores,
        "OMP_NUM_THREADS": openmp or cores,
        "the pool's maximum": MAX_THREADS,
    }
    reason = min(limits, key=limits.__getitem__)
    return limits[reason], reason
