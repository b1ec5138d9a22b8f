"""Arrays under several threads, in a forked child and at exit."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from core_helpers import deferred_size, output_of

import arrayarm as xp
from arrayarm._core import dispatch

pytestmark = pytest.mark.native

THREADS = 4


@pytest.fixture
def in_threads():
    def run(work):
        with ThreadPoolExecutor(THREADS) as pool:
            return list(pool.map(work, range(THREADS)))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield run
    sys.setswitchinterval(interval)


@pytest.mark.parametrize("is_large", [False, True])
def test_threads_update_their_own_arrays_from_a_shared_one(device, in_threads, is_large):
    shared = xp.ones(deferred_size(device) if is_large else 9, dtype=xp.int32, device=device)

    def work(n):
        own = shared * n
        for _ in range(30):
            own += shared * 2
            own = own - shared
        return int(xp.min(own)), int(xp.max(own))

    assert in_threads(work) == [(n + 30, n + 30) for n in range(THREADS)]


def test_threads_read_the_same_pending_arrays(device, in_threads):
    x = xp.ones(deferred_size(device), dtype=xp.int32, device=device)
    chain = [x + 0]
    for _ in range(20):
        chain.append(chain[-1] + x)

    def work(n):
        return [int(y[n] if n % 2 else xp.max(y)) for y in chain]

    assert in_threads(work) == [list(range(1, 22))] * THREADS


def test_threads_write_their_own_rows_of_one_pending_array(device, in_threads):
    rows = xp.zeros((THREADS, deferred_size(device)), dtype=xp.int32, device=device) + 1

    def work(n):
        row, earlier = rows[n], []
        for _ in range(10):
            earlier.append(row * 2)
            row += 1
        return [(int(xp.min(y)), int(xp.max(y))) for y in earlier]

    assert in_threads(work) == [[(2 * k, 2 * k) for k in range(1, 11)]] * THREADS


def test_threads_that_learn_signatures_do_not_learn_each_others(in_threads):
    def work(n):
        x, seen = xp.full(3, n, device="cpu"), set()
        for _ in range(300):
            dispatch.forget()
            for _ in range(2):
                x += 5
                x -= 5
                seen.add((int(xp.sum(x * 2)), int(xp.max(x + 1))))
        return seen

    assert in_threads(work) == [{(6 * n, n + 1)} for n in range(THREADS)]


def test_a_program_can_end_while_a_daemon_thread_computes(device):
    code = """
        x, busy = xp.ones(600_000, dtype=xp.float32), threading.Event()

        def work():
            while True:
                float(xp.sum(xp.exp(x)))
                busy.set()

        threading.Thread(target=work, daemon=True).start()
        print(busy.wait())
    """
    assert output_of(code, device) == "True"


def test_a_forked_child_can_synchronize_and_use_the_cpu(device):
    code = """
        inherited = xp.ones(300_000) + 1
        on_cpu = xp.ones(300_000, device="cpu") + 2
        if not os.fork():
            signal.alarm(30)
            own = on_cpu * 2
            xp.synchronize()
            sys.exit(int(xp.max(own)))
        print(os.waitstatus_to_exitcode(os.wait()[1]), int(xp.max(inherited)))
    """
    assert output_of(code, device) == "6 2"


def test_a_child_can_compute_what_another_thread_was_computing_at_the_fork():
    code = """
        x, busy = xp.ones(600_000), threading.Event()

        def work():
            global y
            while True:
                y = x * 2 + 1
                xp.synchronize(y)
                busy.set()

        threading.Thread(target=work, daemon=True).start()
        for _ in range(5):
            busy.clear()
            busy.wait()
            if not os.fork():
                signal.alarm(10)
                x[...] = 0
                os._exit(int(xp.min(y)))
            print(os.waitstatus_to_exitcode(os.wait()[1]), end="")
    """
    assert output_of(code) == "33333"
