"""Runs one program of NPBench in one library, for run_npbench.py."""

import builtins
import importlib
import json
import pickle
import runpy
import sys
import time
import warnings
from pathlib import Path

import numpy


def open_library(name):
    """Its stand-in for NumPy, a function that waits for its work, and one that reads an array."""
    if name == "arrayarm":
        xp = importlib.import_module("arrayarm")
        ours = importlib.import_module("arrayarm.numpy")
        return ours, xp.synchronize, lambda x: numpy.array(x.to_device("cpu"))
    if name == "cupy":
        cupy = importlib.import_module("cupy")
        return cupy, cupy.cuda.runtime.deviceSynchronize, cupy.asnumpy
    return numpy, lambda: None, numpy.array


def load(suite, info, preset, library):
    """The program with `library` for its NumPy, and its arguments, which the real NumPy makes."""
    stem = suite / "npbench/benchmarks" / info["relative_path"] / info["module_name"]
    values = dict(info["parameters"][preset])
    if setup := info.get("init"):
        numpy.random.seed(0)  # some programs draw from the shared generator
        initialise = runpy.run_path(f"{stem}.py")[setup["func_name"]]
        made = initialise(*[values[name] for name in setup["input_args"]])
        names = setup["output_args"]
        values.update(zip(names, made if len(names) > 1 else [made], strict=True))

    def import_(name, *rest):
        return library if name == "numpy" else __import__(name, *rest)

    path = Path(f"{stem}_numpy.py")
    scope = {"__name__": path.stem, "__builtins__": {**vars(builtins), "__import__": import_}}
    exec(compile(path.read_bytes(), path, "exec"), scope)
    return scope[info["func_name"]], {name: values[name] for name in info["input_args"]}


def run_once(program, values, info, library, wait):
    """The seconds that it takes on fresh copies, what it returns, and the arrays that it fills."""
    arrays = {name: library.array(values[name]) for name in info["array_args"]}
    arguments = (values | arrays).values()
    wait()
    start = time.perf_counter()
    returned = program(*arguments)
    wait()
    seconds = time.perf_counter() - start
    returned = () if returned is None else returned if isinstance(returned, tuple) else (returned,)
    return seconds, [*returned, *[arrays[name] for name in info["output_args"] if name in arrays]]


def main(suite, name, preset, library_name, seconds, output):
    info = json.loads(Path(suite, f"bench_info/{name}.json").read_text())["benchmark"]
    library, wait, read = open_library(library_name)
    program, values = load(Path(suite), info, preset, library)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        first, results = run_once(program, values, info, library, wait)
    results = [read(x) if isinstance(x, library.ndarray) else numpy.array(x) for x in results]
    times = []
    while sum(times) < float(seconds) and len(times) < 20:
        times.append(run_once(program, values, info, library, wait)[0])
    fallbacks = [str(w.message) for w in caught if w.category.__name__ == "FallbackWarning"]
    found = {"results": results, "first": first, "best": min(times or [first])}
    Path(output).write_bytes(pickle.dumps(found | {"fallbacks": fallbacks}))


if __name__ == "__main__":
    main(*sys.argv[1:])
