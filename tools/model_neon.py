"""Models the NEON inner loops with llvm-mca, on any host.

Fails if a loop spills vector registers, or if one that arithmetic bounds is too far under the peak
of its instruction. The figures are modelled, not measured: they are upper bounds that assume every
load hits the L1 cache.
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
# Those of feature_builds in matmul/meson.build.
BUILD_FLAGS = {
    "neon": [],
    "dotprod": ["-march=armv8.2-a+dotprod"],
    "i8mm": ["-march=armv8.2-a+dotprod+i8mm"],
    "fmlal": ["-march=armv8.2-a+fp16fml"],
}

# The builds that each core runs.
CORES = {"neoverse-n1": ("neon", "dotprod"), "neoverse-v2": tuple(BUILD_FLAGS)}
MIN_SHARE_OF_FMA_PEAK = 0.9
MIN_SHARE_OF_PEAK = 0.85
ITERATIONS = 500


class Kernel(NamedTuple):
    """The inner loops of a function that have the instructions in `marks` and none in `without`.

    If arithmetic bounds them, `peak` has the instructions that do it.
    """

    title: str
    source: str
    function: str
    marks: str
    without: str = ""
    peak: str = ""
    build: str = "neon"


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
        Kernel("GEMM", matmul, "multiply_full_tile", "fmla", peak="fmla"),
        Kernel("GEMM, unpacked", matmul, "multiply_tile", "fmla", peak="fmla"),
        Kernel("matrix-vector", matmul, "add_runs_own", "fmla"),
        Kernel("vector-matrix", matmul, "add_columns_own", "fmla"),
        Kernel("short rows by vector", matmul, "short_rows", "fmla", "fcvtl"),
        Kernel("vector by short rows", matmul, "short_columns", "fmla"),
        Kernel("few vectors", matmul, "multiply_few", "fmla", "fcvtl zip1", peak="fmla"),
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


def half_kernels(dtype: str, widen: str) -> list[Kernel]:
    matmul, name, marks = "matmul/float32.c", dtype.upper(), f"fmla {widen}"
    loops = {
        "matrix-vector": "add_alike_runs",
        "by float32 vector": "add_runs",
        "vector-matrix": "add_columns",
    }
    return [
        *(
            Kernel(f"{dtype} {title}", matmul, f"{loop}_{name}", marks, peak=f"fmla|fmul|{widen}")
            for title, loop in loops.items()
        ),
        # llvm-mca's peak for this mix overlooks that FCVTL and FMLA share a pipe.
        Kernel(f"{dtype} few vectors", matmul, "multiply_few", marks),
    ]


def byte_kernels(build: str, tile: str, dot: str) -> list[Kernel]:
    tiles, dots = "matmul/bytes/tiles.c", "matmul/bytes/dots.c"
    # SMULL needs an instruction to add its products.
    adds = f"{dot}|[su]adalp"
    listed = [Kernel("GEMM", tiles, "multiply_tile", tile, peak=tile)]
    if dot:
        listed += [
            Kernel("few vectors", dots, "run_by_columns", dot, "eor", peak=adds),
            Kernel("few vectors, mixed", dots, "run_by_columns", f"{dot} eor"),
            Kernel("matrix-vector", dots, "run_by_column", dot),
            Kernel("vector-matrix", dots, "add_pass", dot),
            Kernel("dot product", dots, "multiply_row_pairs", dot),
            Kernel("short rows", dots, "multiply_short_rows", f"{dot} eor"),
            Kernel("short columns", dots, "add_short_columns", f"{dot} zip1"),
        ]
    return [
        kernel._replace(title=f"bytes {kernel.title}, {build}", build=build) for kernel in listed
    ]


KERNELS = [
    *kernels(32),
    *kernels(64),
    *IMAGE_KERNELS,
    *half_kernels("float16", "fcvtl"),
    *half_kernels("bfloat16", "zip"),
    Kernel(
        "float16 matrix-vector, fmlal", "matmul/fmlal.c", "add_runs", "fmlal", "", "fmlal", "fmlal"
    ),
    *byte_kernels("neon", "smlal", "[su]mull"),
    *byte_kernels("dotprod", "[su]dot", "[su]dot"),
    *byte_kernels("i8mm", "[su]mmla", ""),
]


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


def compile_to_assembly(generated: str, source_and_build: tuple[str, str]) -> str:
    source, build = source_and_build
    flags = [*BUILD_FLAGS[build], f"-DAA_ISA={build}", "-DAA_ISA_NEON", f"-DAA_FOR_{build.upper()}"]
    includes = [f"-I{folder}" for folder in (SOURCES, CORE_SOURCES, generated)]
    command = [COMPILER, *FLAGS, *flags, *includes, "-S", "-o", "-", str(SOURCES / source)]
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


def model(instructions: list[str], core: str) -> str:
    command = [MODELLER, "-mtriple=aarch64", f"-mcpu={core}", f"-iterations={ITERATIONS}"]
    text = "\n".join(instructions)
    return subprocess.run(command, input=text, check=True, stdout=subprocess.PIPE, text=True).stdout


def modelled_cycles(loop: Loop, core: str) -> float:
    return int(re.findall(r"Total Cycles:\s+(\d+)", model(loop.instructions, core))[0]) / ITERATIONS


def cycles_at_peak(loop: Loop, pattern: str, core: str) -> float:
    """What these of its instructions would take alone, if none waited for another's result."""
    chosen = [line for line in loop.instructions if re.match(pattern, line)]
    return float(re.findall(r"Block RThroughput:\s+([\d.]+)", model(chosen, core))[0])


def examine(kernel: Kernel, loops: list[Loop]) -> tuple[list[str], list[str]]:
    """A row of the table, for the widest of the loops, and the faults of any of them."""
    if not loops:
        return [kernel.title], [f"no such loop is in {kernel.source}; is it still vectorised?"]
    faults = [
        f"{loop.function} spills in {loop.spills()} places" for loop in loops if loop.spills()
    ]
    widest = max(loops, key=lambda loop: (loop.count(kernel.peak or "fmla"), loop.bytes_loaded()))
    row = [kernel.title, str(len(widest.instructions)), str(sum(map(Loop.spills, loops)))]
    for core, builds in CORES.items():
        if kernel.build not in builds:
            row.append("")
            continue
        cycles = modelled_cycles(widest, core)
        if kernel.peak:
            share = cycles_at_peak(widest, kernel.peak, core) / cycles
            row.append(f"{share:.0%} of peak")
            if share < (MIN_SHARE_OF_FMA_PEAK if kernel.peak == "fmla" else MIN_SHARE_OF_PEAK):
                faults.append(f"{share:.0%} of the peak of {kernel.peak} on {core}")
        else:
            row.append(f"{widest.bytes_loaded() / cycles:.1f} bytes/cycle")
    return row, faults


def main() -> int:
    for tool, package in ((COMPILER, "gcc-aarch64-linux-gnu"), (MODELLER, "llvm-19")):
        if not shutil.which(tool):
            sys.exit(f"{tool} is missing: install Debian's {package}")
    sources = sorted({(kernel.source, kernel.build) for kernel in KERNELS})
    with tempfile.TemporaryDirectory() as generated, ThreadPoolExecutor(os.cpu_count()) as threads:
        tables = Path(generated, "tables.h")
        subprocess.run([sys.executable, CORE_SOURCES / "write_tables.py", tables], check=True)
        compiled = threads.map(partial(compile_to_assembly, generated), sources)
        assemblies = dict(zip(sources, compiled, strict=True))

    print("Modelled by llvm-mca, not measured. Bytes are those loaded, from the L1 cache.")
    layout = "{:34}{:>13}{:>8}" + "{:>20}" * len(CORES)
    print(layout.format("inner loop", "instructions", "spills", *CORES))
    failures = []
    for kernel in KERNELS:
        row, faults = examine(kernel, loops_of(kernel, assemblies[kernel.source, kernel.build]))
        print(layout.format(*row, *[""] * (3 + len(CORES) - len(row))))
        failures += [f"FAILED {kernel.title}: {fault}" for fault in faults]
    for failure in failures:
        print(failure, file=sys.stderr)
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
