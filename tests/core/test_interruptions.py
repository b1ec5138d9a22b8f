"""Signal handlers and finalizers may use arrays at any moment."""

import pytest
from core_helpers import output_of

pytestmark = pytest.mark.native

# The timer is set again after each handler, so that a slow handler cannot starve the loop.
HANDLER = """
x = xp.ones(300_000, dtype=xp.float32)
state, answers = (x + 0, 1), []

def look(*_):
    y, value = state
    answers.append(float(y[7]) == float(xp.max(y * 2)) / 2 == value)
    x[0] = 1  # has every pending reader computed
    signal.setitimer(signal.ITIMER_REAL, 0.0005)

signal.signal(signal.SIGALRM, look)
look()
value = 0
while len(answers) < 100:
    value += 1
    state = (x * value + x - 1, value)
    xp.synchronize(state[0])
    assert float(xp.min(state[0] + 1)) == value + 1
signal.signal(signal.SIGALRM, signal.SIG_IGN)
print(set(answers))
"""

FINALIZER = """
import gc, weakref

x = xp.ones(300_000, dtype=xp.float32)
answers = []

def look(y, value):
    answers.append(float(y[7]) == float(xp.max(y + x)) - 1 == value)
    x[0] = 1

class Cycle:
    def __init__(self, *arguments):
        self.arguments, self.itself = arguments, self

    def __del__(self):
        look(*self.arguments)

for value in range(2, 42):
    y = x * value
    # NumPy's array goes when the expression that reads it has been computed.
    host = np.zeros(300_000, "float32")
    weakref.finalize(host, look, y, value)
    z = xp.asarray(host) + y
    del host
    gc.collect(0)
    gc.set_threshold(value)  # moves the collection from one point of the calls to the next
    Cycle(z, value)
    weakref.finalize(y[1:], look, z, value)
    assert float(xp.min(z + y)) == 2 * value
del z
gc.collect()
print(len(answers), set(answers))
"""

INTERRUPT = """
signal.signal(signal.SIGALRM, signal.default_int_handler)
x = xp.ones(300_000, dtype=xp.float32)

def step():
    global y
    y = x * 2 + 1
    assert float(xp.max(y[::2] + 1)) == 4
    x[0] = 1

step()
caught = 0
for delay in np.random.default_rng(0).uniform(1e-5, 2e-3, 200).tolist():
    try:
        signal.setitimer(signal.ITIMER_REAL, delay)
        while signal.getitimer(signal.ITIMER_REAL)[0]:
            step()
        for _ in range(1000):  # another thread may have taken the signal, and be about to post it
            step()
    except KeyboardInterrupt:
        caught += 1
    assert float(xp.min(y)) == float(xp.max(y)) == 3
print(caught)
"""


def test_a_signal_handler_can_use_the_arrays_being_computed(device):
    assert output_of(HANDLER, device) == "{True}"


def test_a_finalizer_can_use_the_arrays_being_computed(device):
    assert output_of(FINALIZER, device) == "120 {True}"


def test_no_keyboard_interrupt_is_lost_and_none_spoils_a_result(device):
    assert output_of(INTERRUPT, device) == "200"
