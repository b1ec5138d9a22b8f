from .array import Array

class Loan:
    def __init__(self, x: Array) -> None: ...
