"""Arrays as users bring them give the clean array's result; bad input gets a clear error."""

import array

import numpy as np
import pandas as pd
import pytest

import arrayarm as xp

CLEAN = np.random.default_rng(0).integers(-9, 10, (37, 21)).astype("float32")


def unaligned(host, _):
    copy = np.ndarray(host.shape, host.dtype, bytearray(host.nbytes + 1), offset=1)
    copy[...] = host
    return copy


def read_only(host, _):
    return np.frombuffer(host.tobytes(), host.dtype).reshape(host.shape)


def memory_mapped(host, folder):
    np.save(folder / "x.npy", host)
    return np.load(folder / "x.npy", mmap_mode="r")


def record_field(host, _):
    records = np.zeros(host.shape, [("tag", "u1"), ("value", host.dtype)])
    records["value"] = host
    return records["value"]


FORMS = {
    "fortran": lambda host, _: np.asfortranarray(host),
    "negative strides": lambda host, _: host[::-1, ::-1].copy()[::-1, ::-1],
    "big-endian": lambda host, _: host.astype(">f4"),
    "unaligned": unaligned,
    "read-only": read_only,
    "memory-mapped": memory_mapped,
    "record field": record_field,
    "nested lists": lambda host, _: host.tolist(),
    "list of rows": lambda host, _: list(host),
    "data frame": lambda host, _: pd.DataFrame(host),
    "buffer": lambda host, _: memoryview(host),
}


@pytest.mark.parametrize("form", FORMS)
def test_any_form_gives_the_clean_result(device, form, tmp_path):
    x = xp.asarray(FORMS[form](CLEAN, tmp_path), device=device)
    assert x.tolist() == CLEAN.tolist()
    assert (x @ x.T).tolist() == (CLEAN @ CLEAN.T).tolist()
    assert xp.argmax(x, axis=0).tolist() == CLEAN.argmax(axis=0).tolist()
    assert int(xp.argmin(x)) == CLEAN.argmin()
    assert xp.linalg.vector_norm(x, axis=1, ord=1).tolist() == np.abs(CLEAN).sum(axis=1).tolist()


@pytest.mark.parametrize("dtype", ["int64", "Int64", "float32", "Float32"])
def test_a_pandas_column(device, dtype):
    column = pd.DataFrame({"a": [3, 9, 4], "b": list("xyz")}).astype({"a": dtype})["a"]
    assert xp.asarray(column, device=device).tolist() == [3, 9, 4]


def test_other_sequences(device):
    assert xp.asarray(array.array("q", [1, 2]), device=device).dtype is xp.int64
    assert xp.asarray(range(3), device=device).tolist() == [0, 1, 2]
    assert xp.asarray([2**64 - 1, 1], dtype=xp.uint64, device=device).tolist() == [2**64 - 1, 1]
    assert xp.asarray([2**70], dtype=xp.float32, device=device).tolist() == [2.0**70]
    one = xp.asarray(1, device=device)
    nested = xp.asarray([[one, 2], [one + 2, 4]])
    assert (nested.tolist(), nested.device) == ([[1, 2], [3, 4]], device)


@pytest.mark.parametrize("dtype", [None, xp.float32])
@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (np.ma.masked_array([1.0, 2.0], [0, 1]), "mask"),
        ([[1.0, 2.0], np.ma.masked_array([1.0, 2.0], [0, 1])], "mask"),
        ([[1.0, np.ma.masked]], "mask"),
        (np.array([1, None]), "object"),
        ([1.0, None], "object"),
        (np.array(["1.5"]), "string"),
        ("12", "string"),
        ({1: 2}, "object"),
        (np.array(["2020-01-01"], "datetime64[D]"), "datetime"),
    ],
)
def test_what_is_not_numbers_is_refused(device, value, cause, dtype):
    with pytest.raises(TypeError, match=cause):
        xp.asarray(value, dtype=dtype, device=device)


FAULTS = [
    (lambda x: xp.asarray([[1, 2], [3]]), ValueError, "inhomogeneous"),
    (lambda x: xp.asarray(np.ones(2, np.longdouble)), TypeError, "no dtype float128"),
    (lambda x: xp.asarray([300], dtype=xp.uint8), OverflowError, "300"),
    (lambda x: xp.asarray([1], copy=False), ValueError, "copy=False"),
    (lambda x: xp.asarray(x, dtype=xp.int8, copy=False), ValueError, "copy=False"),
    (lambda x: xp.astype(x * 1j, xp.float32), TypeError, "imaginary"),
    (lambda x: xp.zeros((-1, 2)), ValueError, "negative"),
    (lambda x: xp.zeros(2.5), TypeError, "integer"),
    (lambda x: xp.zeros((10**8, 10**8)), MemoryError, "bytes"),
    (lambda x: xp.full(10**30, 1), MemoryError, "bytes"),
    (lambda x: xp.full(3, "1", dtype=xp.int8), TypeError, "number"),
    (lambda x: xp.zeros((0, 10**20)), ValueError, "too large"),
    (lambda x: xp.reshape(x[:0], (0, 10**19)), ValueError, "too large"),
    (lambda x: xp.astype(xp.broadcast_to(x, (10**12, 2, 3)), xp.int8), MemoryError, "bytes"),
    (lambda x: xp.arange(10**17), MemoryError, "bytes"),
    (lambda x: xp.arange(0, 1, 0), ValueError, "step"),
    (lambda x: xp.ones((10**6, 1)) + xp.ones(10**6), MemoryError, "bytes"),
    (lambda x: xp.ones((10**6, 1)) @ xp.ones((1, 10**6)), MemoryError, "bytes"),
    (lambda x: x @ x, ValueError, r"\(2, 3\) and \(2, 3\)"),
    (lambda x: x @ 2, ValueError, "0-d"),
    (lambda x: x + x.T, ValueError, r"\(2, 3\) and \(3, 2\)"),
    (lambda x: x + "a", TypeError, "unsupported operand"),
    (lambda x: xp.argmax(x, axis=2), ValueError, "axis 2"),
    (lambda x: xp.argmax(x[:0]), ValueError, "empty"),
    (lambda x: xp.argmax(x * 1j), TypeError, "no order"),
    (lambda x: xp.sum(x, axis=(0, -2)), ValueError, "repeated"),
    (lambda x: xp.linalg.vector_norm(x, ord="fro"), ValueError, "ord"),
    (lambda x: xp.linalg.normalize(x, eps=-1), ValueError, "eps"),
    (lambda x: xp.reshape(x, (4, -1)), ValueError, "6 elements"),
    (lambda x: xp.concat([x, x.T]), ValueError, "differ"),
    (lambda x: xp.repeat(x, xp.asarray([1, -1]), axis=0), ValueError, "negative"),
    (lambda x: bool(x), ValueError, "truth value"),
    (lambda x: float(x), TypeError, "0-d"),
    (lambda x: iter(x[0, 0]), TypeError, "0-d"),
    (lambda x: x[2], IndexError, "out of range"),
    (lambda x: x[0, 0, 0], IndexError, "too many"),
    (lambda x: x[0.5], IndexError, "float"),
    (lambda x: x[x], IndexError, "integers"),
    (lambda x: x[x.T > 0], IndexError, "mask"),
    (lambda x: x[xp.asarray([2**64 - 1], dtype=xp.uint64)], IndexError, "out of"),
    (lambda x: x.__setitem__([0, 5], 9), IndexError, "out of"),
    (lambda x: x.__setitem__(0, x), ValueError, "broadcast"),
    (lambda x: x.__setitem__(0, 1j), TypeError, "imaginary"),
    (lambda x: x.__iadd__(1j), TypeError, "in place"),
    (lambda x: x[0].__iadd__(x), ValueError, "in place"),
    (lambda x: xp.broadcast_to(x, (2, 2, 3)).__iadd__(1), ValueError, "read-only"),
]


@pytest.mark.parametrize(("call", "error", "cause"), FAULTS)
def test_a_fault_names_its_cause_and_changes_nothing(device, call, error, cause):
    with xp.default_device(device):
        x = xp.ones((2, 3), dtype=xp.float32)
        with pytest.raises(error, match=cause):
            call(x)
    assert x.tolist() == [[1, 1, 1]] * 2


@pytest.mark.filterwarnings("error")
def test_floating_point_faults_are_silent(device):
    x = xp.asarray([0.0, -1.0, 3e38], dtype=xp.float32, device=device)
    results = [1 / x, xp.log(x), x * x, x + 1e300, xp.mean(x[:0]), xp.var(x[:1], correction=1)]
    assert not any(bool(xp.all(xp.isfinite(result))) for result in results)
    assert (xp.astype(x[:2], xp.int32) // 0).tolist() == [0, 0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("number", [3, -0.5, 1e-60, 1e60, 2**70, float("nan")])
def test_a_python_number_takes_the_precision_of_a_small_array(device, number):
    host = np.array([1.5, -2, 7], np.float32)
    x = xp.asarray(host, device=device, copy=True)
    with np.errstate(all="ignore"):
        rounded = np.float32(number)
        expected = [host - rounded, rounded - host, host < rounded, rounded < host]
    for result, wanted in zip(
        [x - number, number - x, x < number, number < x], expected, strict=True
    ):
        np.testing.assert_array_equal(np.asarray(result.to_device("cpu")), wanted, strict=True)
    x[-1] = number
    np.testing.assert_array_equal(float(x[2]), rounded)


def test_integer_positions_read_and_write_in_range_only(device):
    x = xp.zeros((2, 3), dtype=xp.int8, device=device)
    x[1, -1], x[0] = 5, 2
    assert (int(x[-1, 2]), x.tolist()) == (5, [[2, 2, 2], [0, 0, 5]])
    for key in [(2, 0), (0, -4), (0, 0, 0), -3]:
        with pytest.raises(IndexError):
            x[key]
        with pytest.raises(IndexError):
            x[key] = 1
    with pytest.raises(OverflowError, match="does not fit"):
        x[0, 0] = 300
    assert x.tolist() == [[2, 2, 2], [0, 0, 5]]
