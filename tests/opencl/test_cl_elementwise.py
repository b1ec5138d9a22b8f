"""Layouts, casts and overlap, through the general kernels and each kind of generated one."""

import itertools

import numpy as np
import pytest
from kernel_helpers import apply, assert_identical, mirror, program, runtime_of

import arrayarm as xp
from arrayarm._cl import elementwise, loops
from arrayarm._core.operations import OPS

F32 = np.dtype("float32")


@pytest.fixture
def rt(opencl):
    """Planned as a GPU is, whatever the device, since a CPU takes a subset of those paths."""
    return runtime_of(opencl, is_gpu=True)


@pytest.fixture(params=["general", "generated"])
def either_kernel(request, monkeypatch):
    if request.param == "generated":
        monkeypatch.setattr(elementwise, "GENERATE_FROM", 1)


def noise(*shape, dtype=F32):
    return (np.random.default_rng(shape).normal(size=shape) * 40).astype(dtype)


def events(profile, kind):
    return [event for event in profile.events if event.kind == kind]


def evaluate(rt, tree):
    return rt.download(elementwise.evaluate(rt, program(tree)))


def test_division_by_a_magic_number_is_exact():
    for wide, bits in ((False, 32), (True, 64)):
        top = 2 ** (bits - 1) - 1
        for divisor in (1, 2, 3, 7, 641, 65535, 65536, 65537, top // 2, top):
            _, magic, shift = np.frombuffer(
                loops.encode([(divisor,)], wide), f"u{bits // 8}"
            ).tolist()
            for n in (0, divisor - 1, divisor, top, top - top % divisor, top - top % divisor - 1):
                assert ((n * magic >> bits) + n) % 2**bits >> shift == n // divisor


@pytest.mark.filterwarnings("ignore:Casting complex")
def test_every_cast_matches_numpy(opencl, rt):
    dtypes = opencl._backend.dtypes
    for source, target in itertools.product(dtypes, dtypes):
        if source.kind in "biu":
            host = np.array([0, 1, -1, 127, 128, 256, -32769, 2**60 + 2**36 + 1, -(2**63)])
        else:
            host = np.array([0, -0.0, 0.9, 1.5, 126.99, -0.5] + [-77.7] * (target.kind != "u"))
            host = np.append(host, [np.nan, np.inf, 1e-30] if target.kind in "bfc" else [])
            host = host + 2j * (host > 0.9) + 1j * (host == 0) if source.kind == "c" else host
        host = host.astype(source)
        result = rt.empty(host.shape, target)
        elementwise.assign(rt, result, rt.upload(host))
        assert_identical(rt.download(result), host.astype(target))


def test_floats_saturate_at_64_bits(rt):
    x = rt.upload(np.array([np.nan, np.inf, -np.inf, 2.0**63], F32))
    wanted = {"int64": [0, 2**63 - 1, -(2**63), 2**63 - 1], "uint64": [0, 2**64 - 1, 2**63, 2**63]}
    for name, want in wanted.items():
        result = rt.empty((4,), np.dtype(name))
        elementwise.assign(rt, result, x)
        assert rt.download(result).tolist() == want


def test_operands_are_cast_before_the_operation(rt, either_kernel):
    x, y, int8 = np.array([300, -129, 5], "int16"), np.array([7, 7, 200], "uint8"), np.dtype("int8")
    got = elementwise.apply(rt, OPS["maximum"], [rt.upload(x), rt.upload(y)], int8, int8, (3,))
    assert_identical(rt.download(got), np.maximum(x.astype(int8), y.astype(int8)))


@pytest.mark.parametrize("dtype", ["bool", "int16", "float32", "complex64", "complex128"])
def test_fill_touches_only_its_target(rt, dtype, either_kernel):
    value = np.array(-3 + 2j if "complex" in dtype else -3).astype(dtype)[()]
    for key in (np.s_[:], np.s_[1:], np.s_[16:-5], np.s_[::-3], np.s_[5:5]):
        host = np.zeros(20_011, dtype)
        x = rt.upload(host)
        elementwise.fill(rt, x.index((key,)), value)
        host[key] = value
        assert_identical(rt.download(x), host)


def test_copies_keep_every_bit(rt):
    bits = np.array([0x7F800001, 0xFFC12345, 0x00000001, 0x80000000], "uint32")
    got = rt.download(elementwise.copy(rt, rt.upload(bits.view(F32))))
    assert_identical(got.view("uint32"), bits)


@pytest.mark.parametrize("shape", [(130, 200), (3, 5000), (33, 17), (5, 40, 70)])
def test_transposed_copies(rt, shape, either_kernel):
    host = noise(*shape[:-2], shape[-1], shape[-2]).swapaxes(-1, -2)
    for view in (host, host[..., ::-1, 1:]):
        assert_identical(rt.download(elementwise.copy(rt, mirror(rt, view))), view)


def test_more_axes_than_a_kernel_has_loops(rt, either_kernel):
    host = noise(2, 3, 2, 2, 3, 2, 2, 3, 2).T
    assert_identical(rt.download(elementwise.copy(rt, mirror(rt, host))), host)


def test_scalars_survive_loops_on_the_host(rt):
    host = noise(2, 3, 2, 2, 3, 2, 2, 3, dtype="complex64").T
    operands = [np.complex64(-1 - 2j), mirror(rt, host)]
    got = elementwise.apply(rt, OPS["subtract"], operands, host.dtype, host.dtype, host.shape)
    assert_identical(rt.download(got), operands[0] - host)


@pytest.mark.parametrize("shape", [(300, 64), (4000, 3), (71, 333), (2, 8192)])
def test_row_and_column_broadcasts(rt, shape):
    x, row, column = noise(*shape), noise(shape[1]), noise(shape[0], 1)
    tree = ("divide", ("subtract", rt.upload(x), rt.upload(row)), rt.upload(column))
    assert_identical(evaluate(rt, tree), (x - row) / column)
    assert_identical(apply(rt, "subtract", column, row), column - row)


@pytest.mark.parametrize("is_gpu", [False, True])
def test_a_stencil_on_offset_slices(opencl, is_gpu):
    rt, host = runtime_of(opencl, is_gpu=is_gpu), noise(140, 132)
    for width in (128, 130):
        parts = [host[i : i + 138, j : j + width] for i, j in ((0, 1), (2, 1), (1, 0), (1, 2))]
        a, b, c, d = (mirror(rt, part) for part in parts)
        got = evaluate(rt, ("add", ("add", ("add", a, b), c), d))
        assert_identical(got, parts[0] + parts[1] + parts[2] + parts[3])


def test_fusing_rounds_every_step_and_compiles_once(rt):
    def check(length, scale):
        x, y = noise(length), noise(length + 1)[1:]
        tree = ("add", ("multiply", rt.upload(x), scale), mirror(rt, y))
        assert_identical(evaluate(rt, tree), x * scale + y)

    check(10_000, np.float32(1.1))
    with xp.profile() as profile:
        check(8192, np.float32(-0.3))
        check(7, np.float32(np.inf))
    assert not events(profile, "compile")
    assert len(events(profile, "kernel")) == 2


def test_an_expression_over_mixed_dtypes(rt):
    small, z = noise(9001, dtype="int8"), noise(9001) + 1j * noise(9002)[1:]
    x, w = rt.upload(small), rt.upload(z)
    wrapped = ("complex64", ("multiply", x, np.int8(77)))
    got = evaluate(rt, ("where", ("greater", x, np.int8(3)), wrapped, ("conj", w)))
    assert_identical(got, np.where(small > 3, (small * np.int8(77)).astype(z.dtype), z.conj()))


def test_generated_kernels_agree_with_the_general_ones(rt):
    x = noise(999) / 40
    got = evaluate(rt, ("exp", ("complex64", ("erf", rt.upload(x)))))
    assert_identical(got, apply(rt, "exp", apply(rt, "erf", x).astype("complex64")))


def test_64_bit_indices(rt, monkeypatch):
    monkeypatch.setattr(loops, "NARROW_LIMIT", 1)
    host = noise(150, 72)[::-1, 4:]
    assert_identical(evaluate(rt, ("negative", mirror(rt, host))), -host)


def test_indices_are_wide_when_a_count_or_a_reach_needs_it():
    assert not loops.is_wide([loops.Axis(2**30, (1, -1))])
    assert loops.is_wide([loops.Axis(2**16, (1, 0)), loops.Axis(2**15, (0, 1))])
    assert loops.is_wide([loops.Axis(2, (1, -(2**31)))])


@pytest.mark.parametrize(
    ("target", "source", "launches"),
    [
        (np.s_[:], np.s_[:], 1),
        (np.s_[:5000], np.s_[5000:], 1),
        (np.s_[1:], np.s_[:-1], 2),
        (np.s_[:], np.s_[::-1], 2),
        (np.s_[:4], np.s_[:7:2], 2),
    ],
)
def test_overlapping_operands_are_read_first(rt, target, source, launches):
    host = noise(10_000)
    x = rt.upload(host)
    written, read = x.index((target,)), x.index((source,))
    with xp.profile() as profile:
        elementwise.evaluate(rt, program(("add", written, read)), written)
    assert len(events(profile, "kernel")) == launches
    elementwise.assign(rt, written, read)
    host[target] = host[target] + host[source]
    host[target] = host[source].copy()
    assert_identical(rt.download(x), host)


def test_overlap_with_a_component(rt):
    host = noise(500) + 1j * noise(501)[1:]
    z = rt.upload(host)
    elementwise.assign(rt, z.index((np.s_[250:],)), z.index((np.s_[::-2],)).component(True))
    host[250:] = host[::-2].imag.copy()
    assert_identical(rt.download(z), host)


def test_small_arrays_share_their_programs(rt):
    apply(rt, "add", noise(3), noise(3))
    with xp.profile() as profile:
        apply(rt, "less", noise(4, 1, dtype="int16"), noise(5))
        apply(rt, "sqrt", np.ones((), F32))
        apply(rt, "multiply", noise(0, 2), np.float32(2))
    assert not events(profile, "compile")


def test_contiguous_copies_only_if_it_must(rt):
    x = rt.upload(noise(4, 5))
    assert elementwise.contiguous(rt, x) is x
    turned = elementwise.contiguous(rt, x.permute((1, 0)))
    assert turned.is_row_major
    assert_identical(rt.download(turned), noise(4, 5).T)


@pytest.mark.parametrize("shape", [(45, 37), (3, 35, 66)])
def test_rows_that_allow_no_packs_go_in_bands(rt, shape):
    host = noise(*shape)
    x = rt.upload(host)
    above, left = (..., slice(None, -1), slice(1, None)), (..., slice(1, None), slice(None, -1))
    found = evaluate(rt, ("subtract", x.index(above), x.index(left)))
    assert_identical(found, host[above] - host[left])


@pytest.mark.oclgrind
def test_every_elementwise_kernel_on_a_tiny_array(opencl, rt, monkeypatch):
    monkeypatch.setattr("arrayarm._cl.fused.GROUP", 64)
    monkeypatch.setattr("arrayarm._cl.fused.FLAT_GROUP", 64)
    assert xp.arange(70, device=opencl).tolist() == list(range(70))
    host = noise(35, 36)
    x = rt.upload(host)
    assert_identical(apply(rt, "add", host[0], np.float32(1)), host[0] + 1)
    assert_identical(rt.download(elementwise.copy(rt, x.index((3,)))), host[3])
    assert_identical(evaluate(rt, ("add", x, x)), host + host)
    assert_identical(evaluate(rt, ("negative", x.permute((1, 0)))), -host.T)
    inner = x.index((slice(None), slice(1, None)))
    assert_identical(evaluate(rt, ("negative", inner)), -host[:, 1:])
