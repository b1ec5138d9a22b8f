"""Models the NEON inner loops with llvm-mca, on any host.

Fails if a loop spills vector registers, or if a GEMM tile is under 90% of the FMA peak. The figures
are modelled, not measured: they are upper bounds that assume every load hits the L1 cache.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

SOURCES = Path(__file__).resolve().parent.parent / "arrayarm" / "_neon" / "src"
CORE_SOURCES = SOURCES.parent.parent / "_core" / "src"
COMPILER = "aarch64-linux-gnu-gcc"
MODELLER = "llvm-mca-19"
# Those of the NEON build in meson.build.
FLAGS = ["-O3", "-fPIC", "-std=gnu11", "-D_GNU_SOURCE", "-ffp-contract=off", "-fno-math-errno"]
DEFINES = ["-DAA_ISA=neon", "-DAA_ISA_NEON"]

FMA_UNITS = {"neoverse-n1": 2, "neoverse-v2": 4}
MIN_SHARE_OF_PEAK = 0.9
ITERATIONS = 500


class Kernel(NamedTuple):
    """The inner loops of a function that have the instructions in `marks` and none in `without`."""

    title: str
    source: str
    function: str
    marks: str
    without: str = ""
    is_gemm: bool = False


def kernels(bits: int) -> list[Kernel]:
    dtype = f"float{bits}"
    matmul, operate = f"matmul/{dtype}.c", f"vf{bits}_operate"
    sums, extremes, floats = (f"evaluate/{name}.c" for name in ("sums", "extremes", "floats"))
    power, functions, pairs = (f"evaluate/{name}.c" for name in ("power", "functions", "complex"))
    formulas, lanes = "evaluate/arithmetic.c", "*4s" if bits == 32 else "*2d"
    general, function = f"vf{bits}_general_power", f"vf{bits}_function"
    on_complex = f"vf{bits}_operate_on_complex"
    # The sums of both precisions share their functions, and only float32 is widened.
    widens, plain = ("fcvtl", "") if bits == 32 else ("", "fcvtl")
    narrow = "INT8" if bits == 32 else "FLOAT32"
    listed = [
        Kernel("GEMM", matmul, "multiply_full_tile", "fmla", is_gemm=True),
        Kernel("GEMM, unpacked", matmul, "multiply_tile", "fmla", is_gemm=True),
        Kernel("matrix-vector", matmul, "add_runs_own", "fmla"),
        Kernel("vector-matrix", matmul, "add_columns_own", "fmla"),
        Kernel("complex by vector", matmul, "add_complex_runs", "fmla"),
        Kernel(f"{narrow.lower()} by vector", matmul, f"add_runs_{narrow}", "fmla"),
        Kernel(f"vector by {narrow.lower()}", matmul, f"add_columns_{narrow}", "fmla"),
        Kernel("sum", sums, "summarize_sum", f"fadd {widens}", f"and bic fabs {plain}"),
        Kernel("2-norm", sums, "summarize_squares", f"fmla {widens}", f"fmul {plain}"),
        Kernel("variance", sums, "add_deviations", f"fmla fsub {widens}", plain),
        Kernel("max, argmax of rows", extremes, f"summarize_{dtype}", "fmax", "fcm"),
        Kernel("argmax of columns", extremes, f"summarize_{dtype}", "fmax fcmge"),
        Kernel("add", floats, operate, "fadd", "fmla fmul"),
        Kernel("multiply", floats, operate, "fmul", "fmla fadd"),
        Kernel("formula, add a row", formulas, f"vf{bits}_run_formula", "fadd br ldr.q"),
        Kernel("formula, multiply", formulas, f"vf{bits}_run_formula", "fmul br ldr.q"),
        Kernel("short line", formulas, "aa_operate_on_line_neon", f"fadd.{lanes}", "tbl rev ext"),
        Kernel("short dot product", formulas, "aa_dot_neon", f"fmla.{lanes}", "tbl rev ext"),
        Kernel("exp", floats, operate, "fmla shl", "fdiv bsl bit bif"),
        Kernel("pow, its logarithm", power, general, "fmla fdiv"),
        Kernel("pow, its exponential", power, general, "fmla shl", "fdiv"),
        Kernel("tan", functions, function, "fdiv fmla cmeq shrn", "shl fcmeq"),
        Kernel("atan", functions, function, "fdiv fmla", "shrn shl"),
        Kernel("asin, acos", functions, function, "fsqrt fmla", "fdiv"),
        Kernel("sinh, cosh", functions, function, "fmla shl", "fdiv"),
        Kernel("complex multiply", pairs, on_complex, "fmla eor", "fdiv fsqrt shl"),
        Kernel("complex divide", pairs, on_complex, "fdiv"),
        Kernel("complex abs", pairs, on_complex, "fsqrt"),
    ]
    return [kernel._replace(title=f"{dtype} {kernel.title}") for kernel in listed]


IMAGE_KERNELS = [
    Kernel("uint8 multiply", "evaluate/integers.c", "operate_on_unsigned_8", "mul", "cm[^p]"),
    Kernel("uint8 clip", "evaluate/integers.c", "operate_on_unsigned_8", "umax umin"),
    Kernel("int16 shift", "evaluate/integers.c", "operate_on_signed_16", "sshl", "cm[^p]"),
    Kernel("int16 // constant", "evaluate/quotients.c", "divide_by_constant_16", "umull2", "mls"),
    Kernel("uint8 to float32", "evaluate/casts.c", "cast_uint8_t", "[su]cvtf.v", "zip st2 .*2d"),
    Kernel("float32 to integers", "evaluate/casts.c", "cast_float", "fcvtzs.v"),
]
KERNELS = [*kernels(32), *kernels(64), *IMAGE_KERNELS]


class Loop(NamedTuple):
    function: str
    instructions: list[str]

    def count(self, pattern: str) -> int:
        return sum(re.match(pattern, line) is not None for line in self.instructions)

    def spills(self) -> int:
        return self.count(r"(ld|st)\w+ \{?[vqds]\d+\b.*\[(sp|x29)\b")

    def bytes_loaded(self) -> int:
        sizes = {"q": 16, "d": 8, "s": 4}
        not_constants = (line for line in self.instructions if ":lo12:" not in line)
        loads = (re.match(r"ld(u?r|p) ([qds])", line) for line in not_constants)
        return sum(sizes[load[2]] * (1 + (load[1] == "p")) for load in loads if load)


def compile_to_assembly(generated: str, source: str) -> str:
    includes = [f"-I{folder}" for folder in (SOURCES, CORE_SOURCES, generated)]
    command = [COMPILER, *FLAGS, *DEFINES, *includes, "-S", "-o", "-", str(SOURCES / source)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def inner_loops(assembly: str) -> Iterator[Loop]:
    """Runs of instructions that branch back to their start, with no call or other loop inside.

    An order of a formula counts too: it runs from a label to an indirect branch.
    """
    function = ""
    instructions: list[str] = []
    labels: dict[str, int] = {}
    for raw in assembly.splitlines():
        line = " ".join(raw.split())
        if label := re.fullmatch(r"([\w.]+):", line):
            if not label[1].startswith("."):
                function, labels = label[1].partition(".")[0], {}
            labels[label[1]] = len(instructions)
        elif line and not line.startswith((".", "/", "#")):
            instructions.append(line)
            branch = re.fullmatch(r"(b\.?\w\w|[ct]bn?z|b) .*?(\.L\d+)", line)
            if branch and branch[2] in labels:
                yield Loop(function, instructions[labels[branch[2]] :])
                labels = {}
            elif line.startswith("br ") and labels:
                yield Loop(function, instructions[max(labels.values()) :])
                labels = {}
            elif re.match(r"(b|bl|br|blr|ret)\b", line):
                labels = {}


def loops_of(kernel: Kernel, assembly: str) -> list[Loop]:
    return [
        loop
        for loop in inner_loops(assembly)
        if loop.function == kernel.function
        and all(map(loop.count, kernel.marks.split()))
        and not any(map(loop.count, kernel.without.split()))
    ]


def modelled_cycles(loop: Loop, core: str) -> float:
    command = [MODELLER, "-mtriple=aarch64", f"-mcpu={core}", f"-iterations={ITERATIONS}"]
    text = "\n".join(loop.instructions)
    report = subprocess.run(command, input=text, check=True, stdout=subprocess.PIPE, text=True)
    return int(re.findall(r"Total Cycles:\s+(\d+)", report.stdout)[0]) / ITERATIONS


def examine(kernel: Kernel, loops: list[Loop]) -> tuple[list[str], list[str]]:
    """A row of the table, for the widest of the loops, and the faults of any of them."""
    if not loops:
        return [kernel.title], [f"no such loop is in {kernel.source}; is it still vectorised?"]
    faults = [
        f"{loop.function} spills in {loop.spills()} places" for loop in loops if loop.spills()
    ]
    widest = max(loops, key=lambda loop: (loop.count("fmla"), loop.bytes_loaded()))
    row = [kernel.title, str(len(widest.instructions)), str(sum(map(Loop.spills, loops)))]
    for core, units in FMA_UNITS.items():
        cycles = modelled_cycles(widest, core)
        if kernel.is_gemm:
            share = widest.count("fmla") / units / cycles
            row.append(f"{share:.0%} of FMA peak")
            if share < MIN_SHARE_OF_PEAK:
                faults.append(f"{share:.0%} of the FMA peak of {core}")
        else:
            row.append(f"{widest.bytes_loaded() / cycles:.1f} bytes/cycle")
    return row, faults


def main() -> int:
    for tool, package in ((COMPILER, "gcc-aarch64-linux-gnu"), (MODELLER, "llvm-19")):
        if not shutil.which(tool):
            sys.exit(f"{tool} is missing: install Debian's {package}")
    sources = sorted({kernel.source for kernel in KERNELS})
    with tempfile.TemporaryDirectory() as generated, ThreadPoolExecutor(os.cpu_count()) as threads:
        tables = Path(generated, "tables.h")
        subprocess.run([sys.executable, CORE_SOURCES / "write_tables.py", tables], check=True)
        compiled = threads.map(partial(compile_to_assembly, generated), sources)
        assemblies = dict(zip(sources, compiled, strict=True))

    print("Modelled by llvm-mca, not measured. Bytes are those loaded, from the L1 cache.")
    layout = "{:32}{:>13}{:>8}" + "{:>20}" * len(FMA_UNITS)
    print(layout.format("inner loop", "instructions", "spills", *FMA_UNITS))
    failures = []
    for kernel in KERNELS:
        row, faults = examine(kernel, loops_of(kernel, assemblies[kernel.source]))
        print(layout.format(*row, *[""] * (3 + len(FMA_UNITS) - len(row))))
        failures += [f"FAILED {kernel.title}: {fault}" for fault in faults]
    for failure in failures:
        print(failure, file=sys.stderr)
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
