"""What each lane of `make test` does. docs/development.md has the overview."""

import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import conda
from from_source import FREE_THREADED_PYTHON, NEWEST_PYTHON, Release
from installs import TEST_TOOLS, pinned
from shell import BUILD, ROOT, Shell, StepFailed

PYTHON = sys.executable
PIP_INSTALL = (PYTHON, "-m", "pip", "install", "--quiet", "--no-compile")
ON_ARM = platform.machine() == "aarch64"
TEST_SECONDS = 600
# Without this, lanes that repeat tests on another build or driver run only some of their cases.
IS_FULL = bool(os.environ.get("FULL"))


def sampled(cases: int) -> tuple[str, ...]:
    return () if IS_FULL else (f"--sample={cases}",)


SAMPLED = sampled(2)
LESS_COMPILING = () if IS_FULL else ("--sample-by=tools/costly_on_opencl.toml",)
LONGEST_TESTS = (
    "tests/array_api/test_known_faults.py::test_concurrent_callers",
    "tests/core/test_fusion.py::test_random_programs",
    "tests/core/test_pending_views.py::test_random_programs",
)
WITHOUT_THE_LONGEST = () if IS_FULL else tuple(f"--deselect={name}" for name in LONGEST_TESTS)
WERROR = "-Dwerror=true"
KERNEL_TESTS = ("tests/cpu", "-m", "not native", "--device", "cpu")
NARROW_PRODUCT_TESTS = (
    *(f"tests/cpu/test_cpu_matmul_{name}.py" for name in ("bytes", "halves", "features")),
    *KERNEL_TESTS[1:],
)
ON_CPU = ("--device", "cpu", "-k", "not opencl and not torch")
CORE_TESTS = (
    *("tests/array_api", "tests/core", *ON_CPU, "-m", "not native"),
    "--ignore=tests/core/test_leaks.py",  # millions of calls
)
THRESHOLD_TESTS = ("tests/array_api", "tests/core/test_fusion.py", *ON_CPU, "--lowest-thresholds")
FEWER_EXAMPLES = "--hypothesis-profile=brief"
LIGHTER = () if IS_FULL else (FEWER_EXAMPLES, *SAMPLED)
EMULATED_CORE_TESTS = (
    *(*CORE_TESTS, FEWER_EXAMPLES, *SAMPLED),
    # These spend their time in LAPACK and in long doubles, which take minutes to emulate.
    *(f"--ignore=tests/array_api/test_{name}_values.py" for name in ("fft", "linalg")),
    *WITHOUT_THE_LONGEST,
)
C_SOURCES = ROOT / "arrayarm/_neon/src"
CORE_HEADERS = ROOT / "arrayarm/_core/src"
EDITABLE_BUILD = BUILD / "editable"
# Importing arrayarm, as all_lanes does, has brought that build up to date.
REUSE_GENERATED_C = f"-Dgenerated_c={EDITABLE_BUILD}"
LINTED_C = (
    "entry_points.c",
    "evaluate/draws.c",
    "evaluate/epilogue.c",
    "evaluate/evaluate_plan.c",
    "evaluate/formula.c",
    "evaluate/half_casts.c",
    "evaluate/lines.c",
    "evaluate/philox.c",
    "evaluate/reduce_plan.c",
    "evaluate/rows.c",
    "evaluate/scalar.c",
    "evaluate/steps.c",
    "evaluate/tiling.c",
    "gather.c",
    "masks.c",
    "matmul/bytes/dots.c",
    "matmul/bytes/tiles.c",
    "matmul/fmlal.c",
    "matmul/path.c",
    "matmul/registry.c",
    "matmul/staged.c",
    "order/argsort.c",
    "order/bins.c",
    "order/search.c",
    "order/sort.c",
    "order/split.c",
    "ranges.c",
    "scan.c",
    "select.c",
    "shares.c",
    "stacks.c",
)
# What the emulated Python needs to import arrayarm and run its tests.
ARM_PACKAGES = (
    *("numpy", "cffi", "array-api-compat", "ml_dtypes"),
    *("pytest", "pytest-timeout", "hypothesis", "array-api-strict", "pandas"),
)
SANITIZER_OPTIONS = {
    # CPython frees little at exit, and some tests ask for more memory than there is.
    "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "TSAN_OPTIONS": "halt_on_error=1",
}


class Lane(NamedTuple):
    name: str
    run: Callable[[Shell], None]
    needs: tuple[str, ...] = ()
    """Names that packages.sh knows, or "torch"."""

    def answers_to(self, name: str) -> bool:
        return f"{self.name}-".startswith(f"{name}-")


def available_isas() -> Sequence[str]:
    from arrayarm._neon import library

    return library.available_isas()


def all_lanes() -> list[Lane]:
    """In order of starting: long lanes early, so that the cores finish together."""
    if ON_ARM:
        arm = [Lane("arm", native_arm)]
    else:
        arm = [
            Lane(f"arm-{name}", partial(emulated, core, tests), ("arm-compiler", "emulator"))
            for name, core, tests in (
                ("core", "cortex-a53", EMULATED_CORE_TESTS),
                ("a53", "cortex-a53", (*KERNEL_TESTS, *sampled(3))),
                ("a76", "cortex-a76", KERNEL_TESTS if IS_FULL else NARROW_PRODUCT_TESTS),
                # This model has I8MM and FMLAL. Emulating signed pointers would only cost time.
                ("max", "max,pauth=off", NARROW_PRODUCT_TESTS),
            )
        ]
    return [
        Lane("lint", lint),
        arm[0],
        Lane("opencl-namespace", opencl_namespace, ("opencl",)),
        Lane("opencl-kernels", opencl_kernels, ("opencl",)),
        Lane("opencl-limited", opencl_limited, ("opencl",)),
        # llvmpipe generates other code on Arm, where these tests have never been run on it.
        *([] if ON_ARM else [Lane("rusticl", rusticl, ("rusticl",))]),
        Lane("asan", address_sanitizer, ("sanitizers",)),
        Lane("cpu", cpu),
        *arm[1:],
        Lane("tsan", thread_sanitizer, ("sanitizers",)),
        Lane("packaging", packaging, ("git", "micromamba")),
        Lane("thresholds", lowest_thresholds),
        Lane("oclgrind", oclgrind, ("oclgrind",)),
        *(Lane(f"isa-{isa}", partial(kernels_at, isa)) for isa in available_isas()[1:]),
        Lane("types", types),
        Lane("lint-c", lint_c, ("clang-tidy-19", "arm-compiler")),
        # The file is the same on every host, and x86-64 is where actionlint is sure to be found.
        *([] if ON_ARM else [Lane("lint-workflow", lint_workflow, ("micromamba",))]),
        Lane("model-neon", model_neon, ("arm-compiler", "llvm")),
        Lane("torch", torch, ("torch", "opencl")),
    ]


def pytest(
    shell: Shell,
    *arguments: str | Path,
    python: Sequence[str | Path] = (PYTHON,),
    site: Path | None = None,
    path: Sequence[str | Path] = (),
    environment: Mapping[str, str] | None = None,
) -> None:
    """Test the editable install, or the package in `site`."""
    if site:
        arguments = (*arguments, "--expect-build", site)
        # Python would put the checkout first, whose arrayarm has no compiled modules.
        path = (site, *path, ROOT)
        environment = {"PYTHONSAFEPATH": "1", **(environment or {})}
    shell.run(
        *python,
        *("-m", "pytest", "-q", "-rsfE", "--durations=10", f"--timeout={TEST_SECONDS}"),
        *("-p", "lane_plugin", "-p", "no:cacheprovider"),
        *arguments,
        cwd=ROOT,
        PYTHONPATH=os.pathsep.join(map(str, [*path, ROOT / "tools"])),
        # The user's compiled programs and tuning results are neither read nor changed.
        XDG_CACHE_HOME=BUILD / "cache",
        **(environment or {}),
    )


_built: set[Path] = set()


def build_variant(shell: Shell, name: str, *meson_options: str, **environment: str) -> Path:
    """Build the package another way, into a folder of its own. Lanes share the result."""
    site = BUILD / f"{name}-site"
    if site in _built:
        return site
    shell.run(
        *PIP_INSTALL,
        *("--no-deps", "--no-build-isolation", "--upgrade", "--target", site, "."),
        f"-Cbuild-dir=build/{name}",
        *(f"-Csetup-args={option}" for option in (REUSE_GENERATED_C, *meson_options)),
        cwd=ROOT,
        **environment,
    )
    _built.add(site)
    return site


def lint(shell: Shell) -> None:
    shell.run(PYTHON, "-m", "ruff", "check")
    shell.run(PYTHON, "-m", "ruff", "format", "--check")
    cython = [*ROOT.glob("arrayarm/**/*.pyx"), *ROOT.glob("arrayarm/**/*.pxd")]
    shell.run(Path(PYTHON).with_name("cython-lint"), *cython)
    # Without -S the editable install would hide the package's folders from it.
    imports = (PYTHON, "-S", Path(PYTHON).with_name("lint-imports"), "--no-cache")
    shell.run(*imports, PYTHONPATH=os.pathsep.join(_package_folders()))


def lint_c(shell: Shell) -> None:
    folders = (C_SOURCES, CORE_HEADERS, EDITABLE_BUILD / "arrayarm/_core")
    shell.run(
        *("clang-tidy-19", "--quiet", "--config-file=tools/clang-tidy.yaml"),
        *(C_SOURCES / name for name in LINTED_C),
        # One target gives every host the same findings.
        *("--", "--target=aarch64-linux-gnu", "-std=gnu11", "-D_GNU_SOURCE"),
        *("-DAA_ISA=neon", "-DAA_ISA_NEON", "-DAA_FOR_NEON"),
        *(f"-I{folder}" for folder in folders),
    )


def lint_workflow(shell: Shell) -> None:
    shell.run(conda.program(shell, "actionlint", "1.7.12"), "-verbose")


def types(shell: Shell) -> None:
    shell.run(PYTHON, "-m", "mypy")


def model_neon(shell: Shell) -> None:
    shell.run(PYTHON, "tools/model_neon.py")


# In a full run, these four run every test once between them.


def cpu(shell: Shell) -> None:
    pytest(shell, "-k", "not opencl and not torch")


def opencl_kernels(shell: Shell) -> None:
    pytest(shell, "tests/opencl", *LESS_COMPILING)


def opencl_namespace(shell: Shell) -> None:
    pytest(shell, "--ignore=tests/opencl", "-k", "opencl and not torch", *LESS_COMPILING)


def torch(shell: Shell) -> None:
    pytest(shell, "--ignore=tests/opencl", "-k", "torch")


def opencl_limited(shell: Shell) -> None:
    limits = ("-p", "tests.opencl.limits", "--device", "opencl")
    some = ("kernel_families", "cl_limits", "cl_loops", "cl_rows")
    tests = [f"tests/opencl/test_{name}.py" for name in some]
    pytest(
        shell, *limits, *(("tests/opencl", "tests/array_api") if IS_FULL else tests), "-k", "opencl"
    )


def rusticl(shell: Shell) -> None:
    tests = ("tests/opencl/test_kernel_families.py", "--expect-opencl", "llvmpipe")
    # Without AVX-512, llvmpipe takes over twice as long to compile for its usual 256 bits.
    narrow = {} if IS_FULL else {"LP_NATIVE_VECTOR_WIDTH": "128"}
    python = (ROOT / "tools/rusticl-python.sh",)
    pytest(shell, *tests, *sampled(1), python=python, environment=narrow)


def lowest_thresholds(shell: Shell) -> None:
    pytest(shell, *THRESHOLD_TESTS, *LIGHTER)


def oclgrind(shell: Shell) -> None:
    command: str | Path = "oclgrind"
    environment = {}
    if not shutil.which("oclgrind"):
        unpacked = BUILD / "oclgrind/usr"
        command = unpacked / "bin/oclgrind"
        folders = {file.parent for file in unpacked.glob("lib/**/*.so*")}
        environment["LD_LIBRARY_PATH"] = os.pathsep.join(map(str, sorted(folders)))
    # Findings do not change the exit status, and --log would be emptied by each new context.
    findings = BUILD / "logs/oclgrind-findings.log"
    redirect = ("sh", "-c", 'exec "$@" 2>"$0"', findings)
    try:
        pytest(
            shell,
            *("tests/opencl", "-m", "oclgrind", "--capture=sys", "--expect-opencl", "Oclgrind"),
            python=(*redirect, command, "--data-races", PYTHON),
            environment=environment,
        )
    finally:
        if report := findings.read_text(errors="replace").strip():
            shell.note(report)
    if report:
        raise StepFailed(f"Oclgrind found faults; see {findings}")


def kernels_at(isa: str, shell: Shell) -> None:
    pytest(shell, *KERNEL_TESTS, "--expect-isa", isa, environment={"ARRAYARM_ISA": isa})


def native_arm(shell: Shell) -> None:
    pytest(shell, "tests/cpu", *CORE_TESTS, "--expect-isa", "neon")


_arm_build_lock = threading.Lock()


def emulated(core: str, tests: Sequence[str], shell: Shell) -> None:
    environment = BUILD / "arm-python"
    wanted = [f"{name}=={metadata.version(name)}" for name in ARM_PACKAGES]
    record = environment / "packages.txt"
    with _arm_build_lock:
        if not record.exists() or record.read_text().split() != wanted:
            shell.run("tools/arm-python.sh", environment, *wanted)
            record.write_text("\n".join(wanted))
        files = (ROOT / "tools/aarch64.ini", environment / "python.ini")
        options = [WERROR, *(f"--cross-file={file}" for file in files)]
        options += [
            f"-Donly_isa={'' if IS_FULL else 'neon'}",
            f"-Doptimize_core={str(IS_FULL).lower()}",
        ]
        site = build_variant(shell, "arm", *options)
    pytest(
        shell,
        *(*tests, "--expect-isa", "neon"),
        python=(environment / "bin/python",),
        site=site,
        environment={"QEMU_CPU": core},
    )


def sanitized_tests(shell: Shell, runtime: str, sanitizers: str, *selection: str) -> None:
    """Run tests on a library and a core built with these sanitizers, in a Python built without."""
    # Threads share work in the same way on every instruction set, and this one builds quickest.
    isa = "portable" if runtime == "tsan" and not IS_FULL else available_isas()[0]
    site = build_variant(
        shell,
        runtime,
        *(f"-Db_sanitize={sanitizers}", "-Db_lundef=false", "-Doptimization=1"),
        *("-Doptimize_core=false", "-Dc_args=-g1 -fno-sanitize-recover=all", f"-Donly_isa={isa}"),
        CC="gcc",
    )
    library = subprocess.check_output(["gcc", f"-print-file-name=lib{runtime}.so"], text=True)
    # Tests that list the devices load pyopencl, whose exceptions need the C++ runtime this early.
    preload = f"LD_PRELOAD={library.strip()}:libstdc++.so.6"
    # A driver is not instrumented, so ThreadSanitizer would mistake its own locking for races.
    no_drivers = BUILD / "no-drivers"
    no_drivers.mkdir(exist_ok=True)
    pytest(
        shell,
        *selection,
        "--capture=sys",
        # Without -S the editable install would put its own build first.
        python=(*_fixed_addresses(), "env", preload, PYTHON, "-S"),
        site=site,
        path=_package_folders(),
        environment=SANITIZER_OPTIONS | {"OCL_ICD_VENDORS": str(no_drivers)},
    )


def address_sanitizer(shell: Shell) -> None:
    sanitized_tests(shell, "asan", "address,undefined", "tests/cpu", *ON_CPU, "-m", "not native")
    sanitized_tests(shell, "asan", "address,undefined", *CORE_TESTS, *LIGHTER)


def thread_sanitizer(shell: Shell) -> None:
    program = BUILD / "pool_stress"
    shell.run(
        *("gcc", "-std=gnu11", "-D_GNU_SOURCE", "-O1", "-g", "-Wall", "-Wextra", "-Werror"),
        *("-fsanitize=thread", "-pthread", f"-I{C_SOURCES}", "-o", program),
        "tests/cpu/pool_stress.c",
        *(C_SOURCES / name for name in ("pool.c", "scratch.c", "blocks.c")),
    )
    shell.run(*_fixed_addresses(), program, cwd=ROOT, **SANITIZER_OPTIONS)
    # These include native tests, whose arrays are large enough to be shared out.
    kernels = "test_cpu_ and (thread or concurrent)"
    core = "test_threads_ and not child and not daemon"  # those two start other interpreters
    threaded = ("tests/cpu", "tests/core", "--device", "cpu", "-k", f"({kernels}) or ({core})")
    sanitized_tests(shell, "tsan", "thread", *threaded, *SAMPLED)
    brief = (FEWER_EXAMPLES, *sampled(1))
    thresholds = (*THRESHOLD_TESTS, "-m", "not native", *brief, *WITHOUT_THE_LONGEST)
    sanitized_tests(shell, "tsan", "thread", *thresholds)
    if IS_FULL:
        rest = [argument for argument in CORE_TESTS if argument != "tests/array_api"]
        sanitized_tests(shell, "tsan", "thread", *rest, *brief)


def packaging(shell: Shell) -> None:
    """Install the last commit on the newest Python and NumPy, and in a full run without the GIL."""
    quick = ("-Doptimization=0", "-Donly_isa=portable", REUSE_GENERATED_C)
    with tempfile.TemporaryDirectory() as scratch:
        release = Release(shell, Path(scratch))
        newest = release.install(NEWEST_PYTHON, (WERROR,) if IS_FULL else quick)
        newest.check(release.clone)

        environments = [newest]
        if IS_FULL:
            environments.append(release.install(FREE_THREADED_PYTHON, quick, from_git=True))
            environments[-1].run(ROOT / "tools/check_gil.py")

        for environment in environments:
            environment.install(*pinned(*TEST_TOOLS))
            tests = (*CORE_TESTS, FEWER_EXAMPLES, *sampled(1))
            pytest(shell, *tests, python=[environment.python], site=environment.site)


def _package_folders() -> list[str]:
    return [sysconfig.get_path("purelib"), *(entry for entry in sys.path if "-packages" in entry)]


def _fixed_addresses() -> tuple[str, ...]:
    """Older sanitizers crash under a recent kernel's address randomisation. Containers may refuse
    to switch it off."""
    command = ("setarch", platform.machine(), "--addr-no-randomize")
    return () if subprocess.run([*command, "true"], capture_output=True).returncode else command
