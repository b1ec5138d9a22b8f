"""Checks, in a free-threaded Python, that an installed arrayarm never runs without the GIL."""

import subprocess
import sys
import warnings


def is_gil_enabled() -> bool:
    return bool(vars(sys)["_is_gil_enabled"]())


def main() -> None:
    assert not is_gil_enabled(), "this Python starts with the GIL"
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        import arrayarm  # noqa: F401
    assert is_gil_enabled(), "importing arrayarm left the GIL off"
    messages = [str(warning.message) for warning in caught]
    assert any("'arrayarm._core." in text for text in messages), f"we did not ask: {messages}"

    command = (sys.executable, "-X", "gil=0", "-c", "import arrayarm")
    refusal = subprocess.run(command, capture_output=True, text=True).stderr
    assert "ImportError: arrayarm needs the GIL" in refusal, refusal
    print("Importing arrayarm turns the GIL on, and fails when the GIL is forced off.")


if __name__ == "__main__":
    main()
