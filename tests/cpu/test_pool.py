"""The thread pool, driven by Python callbacks so that the tests decide what each item does."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import arrayarm as xp
from arrayarm._neon import library, pool
from arrayarm._neon.threads import get_num_threads, set_num_threads

PATIENCE = 60  # seconds, after which a test calls it a hang
Task = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int)
_parallel_for = ctypes.CDLL(library.library_path()).aa_parallel_for
_parallel_for.argtypes = (ctypes.c_int64, ctypes.c_int, Task, ctypes.c_void_p)


def parallel_map(function, items, max_workers):
    """function(item, worker) for each item, in the order in which they ended."""
    results = []
    task = Task(lambda _, item, worker: results.append(function(item, worker)))
    _parallel_for(items, max_workers, task, None)
    assert len(results) == items
    return results


def on_every_thread(function, count):
    """Map from thread to result. No item ends until `count` threads hold one each."""
    barrier = threading.Barrier(count, timeout=PATIENCE)

    def task(item, worker):
        barrier.wait()
        return threading.get_native_id(), function()

    return dict(parallel_map(task, count, count))


def pool_threads():
    tasks = Path("/proc/self/task").iterdir()
    return [task for task in tasks if (task / "comm").read_text() == "arrayarm\n"]


def run_python(code, **environment):
    result = subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


@pytest.fixture(autouse=True)
def four_threads():
    threads, affinity, cores = get_num_threads(), os.sched_getaffinity(0), library.pool_plan().cores
    set_num_threads(4)
    yield
    set_num_threads(threads)
    os.sched_setaffinity(0, affinity)
    library.load().lib.aa_pool_set_cores(cores, len(cores))


@pytest.mark.parametrize("items", [0, 1, 2, 5, 300])
@pytest.mark.parametrize("max_workers", [1, 2, 3, 99])
def test_each_item_runs_once(items, max_workers):
    ran = parallel_map(lambda item, worker: (item, worker), items, max_workers)
    assert sorted(item for item, _ in ran) == list(range(items))
    assert {worker for _, worker in ran} <= set(range(min(max_workers, 4)))


@pytest.mark.parametrize("count", [2, 4, 40])
def test_the_caller_and_the_workers_all_take_part(count):
    set_num_threads(count)
    threads = on_every_thread(lambda: None, count)
    assert len(threads) == count
    assert threading.get_native_id() in threads


@pytest.mark.parametrize(("width", "max_workers"), [(4, 1), (1, 4)])
def test_one_worker_means_the_caller(width, max_workers):
    set_num_threads(width)
    threads = parallel_map(lambda *_: threading.get_native_id(), 50, max_workers)
    assert set(threads) == {threading.get_native_id()}


def test_a_slow_thread_holds_back_only_its_own_item():
    rest_done = threading.Barrier(2, timeout=PATIENCE)

    def task(item, worker):
        if item in (0, 49):
            rest_done.wait()
        return item, worker

    workers = dict(parallel_map(task, 50, 2))
    assert {workers[item] for item in range(1, 50)} == {1 - workers[0]}


def test_concurrent_callers():
    def job(seed):
        return sorted(parallel_map(lambda item, _: item + seed, 20, 4))

    with ThreadPoolExecutor(4) as callers:
        results = list(callers.map(job, range(40)))
    assert results == [list(range(seed, seed + 20)) for seed in range(40)]


def test_a_task_may_start_a_job():
    totals = parallel_map(lambda *_: sum(parallel_map(lambda item, _: item, 10, 4)), 8, 4)
    assert totals == [45] * 8


def test_workers_keep_to_the_chosen_cores_and_leave_the_caller_free():
    allowed = os.sched_getaffinity(0)
    chosen = max(allowed)
    library.load().lib.aa_pool_set_cores([chosen], 1)
    masks = on_every_thread(lambda: os.sched_getaffinity(0), 4)
    masks.pop(threading.get_native_id(), None)
    assert list(masks.values()) in ([{chosen}] * 3, [{chosen}] * 4)
    assert os.sched_getaffinity(0) == allowed


def test_a_worker_is_kept_off_the_callers_core():
    allowed = os.sched_getaffinity(0)
    cores = sorted(allowed)
    library.load().lib.aa_pool_set_cores(cores, len(cores))
    both_looked = threading.Barrier(2, timeout=PATIENCE)
    masks = on_every_thread(lambda: (os.sched_getaffinity(0), both_looked.wait())[0], 2)
    assert masks.pop(threading.get_native_id()) == allowed
    (mask,) = masks.values()
    assert mask <= allowed
    assert len(mask) == max(len(allowed) - 1, 1)


def test_a_caller_on_another_cluster_only_waits():
    allowed = os.sched_getaffinity(0)
    library.load().lib.aa_pool_set_cores([max(allowed)], 1)

    def caller_worked():
        os.sched_setaffinity(0, {min(allowed)})
        os.sched_setaffinity(0, allowed)
        return threading.get_native_id() in on_every_thread(lambda: None, 4)

    # Once it is free again, the scheduler may move the caller to the chosen core.
    assert all(caller_worked() for _ in range(50)) == (len(allowed) == 1)


def test_the_pool_follows_a_narrower_affinity():
    on_every_thread(lambda: None, 4)
    core = min(os.sched_getaffinity(0))
    os.sched_setaffinity(0, {core})
    assert parallel_map(lambda *_: os.sched_getaffinity(0), 50, 4) == [{core}] * 50


@pytest.mark.native
def test_idle_workers_sleep():
    on_every_thread(lambda: None, 4)
    deadline = time.monotonic() + PATIENCE
    while {(task / "stat").read_text().split()[2] for task in pool_threads()} != {"S"}:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_workers_leave_signals_to_the_program():
    masks = on_every_thread(lambda: signal.pthread_sigmask(signal.SIG_BLOCK, []), 4)
    assert signal.SIGINT not in masks.pop(threading.get_native_id())
    assert all(signal.SIGINT in mask for mask in masks.values())


@pytest.mark.native
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_forked_during_a_job_gets_a_working_pool():
    kept = xp.empty(1 << 21, dtype=xp.uint8)
    kept[:] = 3
    in_job, forked = threading.Barrier(5, timeout=PATIENCE), threading.Event()
    with ThreadPoolExecutor(1) as caller:
        job = caller.submit(on_every_thread, lambda: (in_job.wait(), forked.wait(PATIENCE)), 4)
        in_job.wait()
        child = os.fork()
        if child == 0:
            try:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(PATIENCE)
                xp.empty_like(kept)[:] = 0
                os._exit(len(on_every_thread(lambda: None, 4)) + int(kept.min()))
            finally:
                os._exit(1)
        forked.set()
        assert len(job.result()) == 4
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 4 + 3


def test_the_number_of_threads_is_kept():
    for count in (1, np.int64(7), pool.MAX_THREADS):
        set_num_threads(count)
        assert get_num_threads() == count
    assert pool.MAX_THREADS == library.load().lib.AA_MAX_THREADS


@pytest.mark.parametrize("count", [0, -1, 10**30, 2.0, "2", None, True])
def test_a_bad_number_of_threads_changes_nothing(count):
    with pytest.raises(ValueError if type(count) is int else TypeError, match="number of threads"):
        set_num_threads(count)
    assert get_num_threads() == 4


@pytest.mark.native
@pytest.mark.parametrize("modules", ["arrayarm, threadpoolctl", "threadpoolctl, arrayarm"])
def test_a_threadpoolctl_limit_set_before_the_first_kernel_holds(modules):
    code = f"""
import {modules}
with threadpoolctl.threadpool_limits(limits=1):
    print(arrayarm.get_num_threads())
print(arrayarm.get_num_threads())
"""
    assert run_python(code, ARRAYARM_NUM_THREADS="3") == ["1", "3"]


@pytest.mark.native
def test_import_needs_no_threadpoolctl_and_starts_nothing():
    code = """
import glob, sys
sys.modules["threadpoolctl"] = None
import arrayarm
print(arrayarm.get_num_threads())
print(*(name for name in glob.glob("/proc/self/task/*/comm") if "arrayarm" in open(name).read()))
print(*{"pycparser", "pyopencl", "scipy", "dask"}.intersection(sys.modules))
"""
    assert run_python(code, ARRAYARM_NUM_THREADS="", OMP_NUM_THREADS="1") == ["1"]
