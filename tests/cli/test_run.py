"""`arrayarm run`, beside `python` on the same script."""

import signal
import subprocess
import sys
from textwrap import dedent

import pytest

RUN = ("-m", "arrayarm", "run")


def run(folder, *words):
    done = subprocess.run([sys.executable, *words], cwd=folder, capture_output=True, text=True)
    return done.returncode, done.stdout, done.stderr


def write(folder, **files):
    for name, text in files.items():
        (folder / f"{name}.py").write_text(dedent(text))


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("import sys; print(sys.argv, sys.path[0], __name__, __file__, __spec__); sys.exit(7)", 7),
        ("def f():\n    raise ValueError('no')\nf()", 1),
        ("import broken", 1),
        ("x = (", 1),
        ("raise KeyboardInterrupt", -signal.SIGINT),
        ("import sys\nsys.excepthook = lambda k, e, tb: print(tb.tb_lineno, tb.tb_next)\n1 / 0", 1),
        (
            "import atexit, pickle\nclass A: pass\n"
            "atexit.register(lambda: print(type(pickle.loads(pickle.dumps(A())))))",
            0,
        ),
    ],
)
def test_arguments_status_and_tracebacks_are_pythons(tmp_path, text, status):
    (tmp_path / "folder").mkdir()
    write(tmp_path / "folder", script=text, broken="import no_such_module")
    words = ("folder/script.py", "--", "--device", "x", "-h", "--profile")
    expected = run(tmp_path, *words)
    assert expected[0] == status
    assert run(tmp_path, *RUN, *words) == expected


def test_a_script_with_its_own_module_and_libraries(tmp_path, device):
    helper = """
        from numpy import linspace
        from numpy.fft import rfft
        import numpy.linalg as la
    """
    script = """
        import io, pickle, sys, threading
        import matplotlib; matplotlib.use("agg")
        import matplotlib.pyplot as plt, numpy as np, pandas as pd
        from PIL import Image
        from scipy import integrate, optimize, signal, sparse
        from helper import la, linspace, rfft

        x = linspace(0, 1, 9)
        y = np.sin(x) + np.random.default_rng(1).normal(size=9)
        made = []
        thread = threading.Thread(target=lambda: made.append(np.ones(2)))
        thread.start(), thread.join()
        print(type(x).__module__, x.device, made[0].device, file=sys.stderr)
        print([y.round(3), la.norm(x).round(3), np.arange(2000, dtype="i2")], f"{y.max():.3f}")
        print(abs(rfft(y)).round(3), pickle.loads(pickle.dumps(x)))
        print(pd.DataFrame({"x": x, "y": y}).describe().round(3))
        print(np.round(optimize.curve_fit(lambda t, a: a * np.exp(t), x, y)[0], 3))
        print(integrate.solve_ivp(lambda t, u: np.array([u[1], -u[0]]), (0, 1), x[:2]).y[:, -1])
        print(signal.medfilt(y, 3).round(3), sparse.csr_array(np.eye(3)) @ x[:3])
        print(Image.fromarray(np.arange(12, dtype=np.uint8).reshape(3, 4).T).tobytes())
        plt.plot(x, y), plt.hist(y), plt.imshow(np.outer(x, y)), plt.savefig(io.BytesIO())
    """
    write(tmp_path, script=script, helper=helper)
    status, output, errors = run(tmp_path, *RUN, "--device", str(device), "script.py")
    assert (status, output) == run(tmp_path, "script.py")[:2], errors
    assert f"arrayarm {device} {device}" in errors


def test_the_profile_names_what_fell_back(tmp_path, opencl):
    write(tmp_path, script="import numpy as np\nprint(np.emath.logn(2, np.ones(3) * 2))\nexit(3)")
    status, _, errors = run(tmp_path, *RUN, "--device", str(opencl), "--profile", "script.py")
    assert status == 3
    assert "script.py:2: FallbackWarning" in errors
    assert " s in kernels" in errors
    assert errors.endswith("Fell back to NumPy, on a copy: logn (1)\n")


@pytest.mark.parametrize(
    ("words", "status", "complaint"),
    [
        ((), 2, "name a script"),
        (("absent.py",), 2, "cannot open absent.py"),
        (("--device", "tpu", "script.py"), 1, "unknown device 'tpu'"),
    ],
)
def test_a_bad_command_line_runs_nothing(tmp_path, words, status, complaint):
    write(tmp_path, script="print('ran')")
    result = run(tmp_path, *RUN, *words)
    assert result[:2] == (status, "")
    assert complaint in result[2]
