"""The libraries that are measured, behind one interface."""

import ctypes
import ctypes.util
import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..._core import dtypes, fusion
from ..._core.protocol import HostArray
from ..._neon import library as native
from .cases import Case, Settings
from .checks import Key
from .everyday.calls import Call

OURS = "arrayarm"
OUR_FLOAT32 = "float32"
COMPILED_TORCH = "torch.compile"


class Library:
    """NumPy, and the base of the others."""

    xp: Any = np
    start: Callable[[object], None] | None = None
    """Queues the work for a small result, in a library that would otherwise never compute it."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def describe(self) -> str:
        try:
            pools = importlib.import_module("threadpoolctl").threadpool_info()
        except ImportError:
            return f"{np.__version__}; install threadpoolctl to see its BLAS kernel"
        kernels = [
            f"{pool['internal_api']} {pool['version']}, {pool.get('architecture', 'unknown')} "
            f"kernel, {pool['num_threads']} threads"
            for pool in pools
            if pool["user_api"] == "blas"
        ]
        return "; ".join([np.__version__, *kernels])

    def upload(self, host: HostArray) -> Any:
        return np.array(host)

    def bind(self, case: Case, operands: list[Any]) -> Callable[[], Any]:
        return partial(case.compute, self.xp, *operands)

    def spelling(self, call: Call) -> tuple[Any, str]:
        """The namespace and the source text that this library's users would write."""
        return self.xp, call.numpy_source or call.source

    def wait(self, result: Any) -> None:
        """Return once `result` is computed."""

    def download(self, result: Any, key: Key) -> HostArray:
        return np.asarray(np.asarray(result)[key])


class Arrayarm(Library):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.xp = importlib.import_module(OURS)
        self.xp.set_default_device(settings.device)
        if settings.device != "cpu":
            self.start = fusion.start

    def describe(self) -> str:
        if self.settings.device == "cpu":
            where = f"{native.load().isa}, {self.xp.get_num_threads()} threads"
        else:
            info = opencl_runtime(self.settings.device).info
            where = f"{info.name}, driver {info.driver}"
        return f"{self.xp.__version__}; {where}"

    def upload(self, host: HostArray) -> Any:
        return self.xp.asarray(host, device=self.settings.device, copy=True)

    def bind(self, case: Case, operands: list[Any]) -> Callable[[], Any]:
        if operands[0].dtype != dtypes.int8:
            return super().bind(case, operands)
        return partial(self.xp.matmul, *_factors(case, operands), dtype=dtypes.int32)

    def spelling(self, call: Call) -> tuple[Any, str]:
        return self.xp, call.source

    def wait(self, result: Any) -> None:
        self.xp.synchronize(result)

    def download(self, result: Any, key: Key) -> HostArray:
        return np.asarray(result[(*key, ...)].to_device("cpu"))


class Float32Arrayarm(Arrayarm):
    """What a narrow dtype is compared with: the same values, stored as float32."""

    def describe(self) -> str:
        return f"{OURS} on the same values in float32"

    def upload(self, host: HostArray) -> Any:
        return super().upload(host.astype(np.float32))


class Torch(Library):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._torch = torch = importlib.import_module("torch")
        self.xp = importlib.import_module("array_api_compat.torch")
        if settings.is_gpu and not torch.cuda.is_available():
            raise RuntimeError("this PyTorch cannot use the GPU")
        torch.set_float32_matmul_precision("highest")  # no TF32

    def describe(self) -> str:
        if self.settings.is_gpu:
            return f"{self._torch.__version__}; {self._torch.cuda.get_device_name()}, TF32 off"
        return f"{self._torch.__version__}; {self._torch.get_num_threads()} threads"

    def upload(self, host: HostArray) -> Any:
        if dtypes.is_bfloat16(host.dtype):  # which it cannot take from NumPy
            return self.upload(host.view(np.int16)).view(self._torch.bfloat16)
        return self._torch.from_numpy(host).to("cuda" if self.settings.is_gpu else "cpu", copy=True)

    def bind(self, case: Case, operands: list[Any]) -> Callable[[], Any]:
        if case.dtype != "int8":
            return super().bind(case, operands)
        a, b = _factors(case, operands)
        multiply = self._torch._int_mm  # of matrices only
        if a.ndim == 1:
            return lambda: multiply(a[None], b)[0]
        return (lambda: multiply(a, b[:, None])[:, 0]) if b.ndim == 1 else partial(multiply, a, b)

    def wait(self, result: Any) -> None:
        if self.settings.is_gpu:
            self._torch.cuda.synchronize()

    def download(self, result: Any, key: Key) -> HostArray:
        part = result[key].cpu()
        return np.asarray(part.float() if part.dtype == self._torch.bfloat16 else part)


class CompiledTorch(Torch):
    """The same code under `torch.compile`, which its first call builds for these shapes."""

    def bind(self, case: Case, operands: list[Any]) -> Callable[[], Any]:
        return partial(self._torch.compile(case.compute, dynamic=False), self.xp, *operands)


class Cupy(Library):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._cupy = importlib.import_module("cupy")
        self.xp = importlib.import_module("array_api_compat.cupy")

    def describe(self) -> str:
        return str(self._cupy.__version__)

    def upload(self, host: HostArray) -> Any:
        return self._cupy.asarray(host)

    def spelling(self, call: Call) -> tuple[Any, str]:
        return self._cupy, super().spelling(call)[1]

    def wait(self, result: Any) -> None:
        self._cupy.cuda.runtime.deviceSynchronize()

    def download(self, result: Any, key: Key) -> HostArray:
        return np.asarray(self._cupy.asnumpy(result)[key])


class Clblast(Library):
    """Its GEMM on our queue and memory pool. It runs only the cases that are plain products."""

    _ROW_MAJOR, _AS_IS, _TRANSPOSED = 101, 111, 112

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._path = find_clblast()
        self._library = ctypes.CDLL(self._path)
        self._runtime = opencl_runtime(settings.device)

    def describe(self) -> str:
        return f"{self._path}, with its own default parameters"

    def upload(self, host: HostArray) -> Any:
        return self._runtime.upload(host)

    def bind(self, case: Case, operands: list[Any]) -> Callable[[], Any]:
        assert case.transposed is not None
        (a, b), (left, right) = operands, case.transposed
        (m, k), n = a.shape[::-1] if left else a.shape, b.shape[0 if right else 1]
        is_single = case.dtype == "float32"
        gemm = self._library.CLBlastSgemm if is_single else self._library.CLBlastDgemm
        scalar: Any = ctypes.c_float if is_single else ctypes.c_double
        size, pointer = ctypes.c_size_t, ctypes.c_void_p
        matrix: list[Any] = [pointer, size, size]  # buffer, offset and row length
        gemm.argtypes = [
            *[ctypes.c_int] * 3,
            *[size] * 3,
            *(scalar, *matrix, *matrix),
            *(scalar, *matrix),
            *(pointer, pointer),
        ]
        modes = [self._TRANSPOSED if flag else self._AS_IS for flag in case.transposed]
        queue = ctypes.pointer(pointer(self._runtime.queue.int_ptr))

        def multiply() -> Any:
            c = self._runtime.empty((m, n), a.dtype)
            first, second, out = ((x.buffer.int_ptr, x.offset, x.shape[1]) for x in (a, b, c))
            status = gemm(
                self._ROW_MAJOR, *modes, m, n, k, 1, *first, *second, 0, *out, queue, None
            )
            if status:
                raise RuntimeError(f"CLBlast returned the status {status}")
            return c

        return multiply

    def wait(self, result: Any) -> None:
        self._runtime.finish()

    def download(self, result: Any, key: Key) -> HostArray:
        return np.asarray(self._runtime.download(result)[key])


LIBRARIES: dict[str, type[Library]] = {
    OURS: Arrayarm,
    OUR_FLOAT32: Float32Arrayarm,
    "numpy": Library,
    "torch": Torch,
    COMPILED_TORCH: CompiledTorch,
    "cupy": Cupy,
    "clblast": Clblast,
}


def _factors(case: Case, operands: list[Any]) -> list[Any]:
    flags = case.transposed or (False, False)
    return [x.T if flag else x for x, flag in zip(operands, flags, strict=True)]


def find_clblast() -> str | None:
    if name := ctypes.util.find_library("clblast"):
        return name
    try:  # find_library can miss what LD_LIBRARY_PATH holds
        return ctypes.CDLL("libclblast.so.1")._name
    except OSError:
        return None


def opencl_runtime(device: str) -> Any:
    from ..._cl import devices

    return devices.runtime(int(device.partition(":")[2]))
