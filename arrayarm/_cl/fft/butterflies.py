"""Source for the transform of a few values in registers, with its roots of unity as literals."""

import math
from functools import cache


@cache
def source(radix: int) -> str:
    """The function `dft_RADIX`, which transforms an array in place. Follows fft_common.cl."""
    writer = _Writer()
    outputs = writer.transform([writer.name(f"v[{r}]") for r in range(radix)])
    body = [*writer.statements, *(f"v[{r}] = {value};" for r, value in enumerate(outputs))]
    return "\n    ".join([f"INLINE void dft_{radix}(scalar *v) {{", *body]) + "\n}"


def _cosine(k: int, n: int) -> str:
    """Of 2 pi k / n. The angle is first brought within an eighth of a turn, to keep every digit."""
    quarters = round(4 * k / n)
    angle = math.pi / 2 * (4 * k - quarters * n) / n
    value = (math.cos(angle), -math.sin(angle), -math.cos(angle), math.sin(angle))[quarters % 4]
    return f"LITERAL({value!r})"


def _sine(k: int, n: int) -> str:
    return _cosine(4 * k - n, 4 * n)


class _Writer:
    def __init__(self) -> None:
        self.statements: list[str] = []

    def name(self, expression: str) -> str:
        name = f"t{len(self.statements)}"
        self.statements.append(f"const scalar {name} = {expression};")
        return name

    def transform(self, x: list[str]) -> list[str]:
        n = len(x)
        if n == 1:
            return x
        if n == 2:
            return [self.name(f"{x[0]} {sign} {x[1]}") for sign in "+-"]
        first = next(f for f in (4, *range(2, n + 1)) if n % f == 0 and (f, n) != (4, 4))
        if first == n:
            return self._of_prime(x)
        second = n // first
        if math.gcd(first, second) == 1:  # Good and Thomas's order needs no twiddles
            rows = [
                self.transform([x[(a * second + b * first) % n] for a in range(first)])
                for b in range(second)
            ]
            columns = [self.transform([row[k] for row in rows]) for k in range(first)]
            return [columns[k % first][k % second] for k in range(n)]
        rows = [self.transform(x[b::second]) for b in range(second)]
        columns = [
            self.transform([self._turned(row[k], b * k, n) for b, row in enumerate(rows)])
            for k in range(first)
        ]
        return [columns[k % first][k // first] for k in range(n)]

    def _turned(self, value: str, k: int, n: int) -> str:
        """Times exp(-2 pi i k / n)."""
        eighths, rest = divmod(8 * k, n)
        if rest:
            return self.name(f"multiply({value}, (scalar)({_cosine(k, n)}, {_sine(-k, n)}))")
        if eighths % 2:
            value = f"(({value} + times_minus_i({value})) * {_cosine(1, 8)})"
        for _ in range(eighths // 2):
            value = f"times_minus_i({value})"
        return self.name(value)

    def _of_prime(self, x: list[str]) -> list[str]:
        n, half = len(x), range(1, len(x) // 2 + 1)
        sums = [self.name(f"{x[j]} + {x[-j]}") for j in half]
        differences = [self.name(f"times_minus_i({x[j]} - {x[-j]})") for j in half]
        outputs = [self.name(" + ".join([x[0], *sums]))] * n
        for k in half:
            cosines = (f"{_cosine(j * k, n)} * {sums[j - 1]}" for j in half)
            even = self.name(" + ".join([x[0], *cosines]))
            odd = self.name(" + ".join(f"{_sine(j * k, n)} * {differences[j - 1]}" for j in half))
            outputs[k], outputs[-k] = self.name(f"{even} + {odd}"), self.name(f"{even} - {odd}")
        return outputs
