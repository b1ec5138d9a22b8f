from .._core.descriptor import Backend
from .._core.view import View
from .interpreter import Interpreter
from .queue import Queue

def forget_recipes() -> None: ...

class Launcher(Backend):
    generate_from: int
    def __init__(self, queue: Queue, interpreter: Interpreter, generate_from: int) -> None: ...
    def iota(self, target: View) -> None: ...
