"""The file of tuning results, which users may copy and edit: nothing in it is trusted unchecked."""

import fcntl
import json
import math
import os
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import MISSING, asdict, fields
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from ..._core import dtypes
from ..cache import user_cache_folder
from ..runtime import DeviceInfo
from .mma import TiledMma
from .problem import Types
from .registers import Native, Reshaped, ReshapedRight
from .sliced import Sliced
from .strategy import Blocked, require
from .teams import TiledTeams
from .tensor import TiledTensor
from .tiled import Tiled, TiledDots

VERSION = 1
# A result serves products within this factor of its shape along every axis, ...
REACH = 2
# ... where all lengths from this one up count as equal.
LARGE = 1024

_IN_REGISTERS = Native, ReshapedRight, Reshaped
_IN_LOCAL_MEMORY = Tiled, TiledDots, TiledMma, TiledTensor, TiledTeams, Sliced
STRATEGIES = {kind.name: kind for kind in (*_IN_REGISTERS, *_IN_LOCAL_MEMORY)}
# Of the operands. "int8" stands for bytes of either sign that make int32.
DTYPES = "float32", "float64", "float16", "bfloat16", "int8"

Sizes: TypeAlias = tuple[int, int, int]
"""m, n and k."""


class Result(NamedTuple):
    dtype: str
    sizes: Sizes
    strategy: Blocked


class NewerFormatError(ValueError):
    """The file is of a later version, whose results must be neither read nor lost."""


_loaded: dict[DeviceInfo, list[Result]] = {}
_warned: set[Path] = set()


def path() -> Path:
    return user_cache_folder() / "arrayarm" / "tuning.json"


def types_of(dtype: str) -> Types:
    """The product that is tuned for one of `DTYPES`."""
    operand = dtypes.named(dtype)
    return Types(operand, operand, dtypes.int32 if dtype == "int8" else operand)


def _serves(dtype: str, types: Types) -> bool:
    return types.widens_bytes if dtype == "int8" else types.a.name == types.b.name == dtype


def nearest(info: DeviceInfo, types: Types, sizes: Sizes) -> Blocked | None:
    """The strategy that was found best for a product of about these sizes, if there is one."""

    def distance(result: Result, cap: float) -> float:
        pairs = zip(result.sizes, sizes, strict=True)
        return max(abs(math.log2(min(x, cap)) - math.log2(min(y, cap))) for x, y in pairs)

    results = (result for result in load(info) if _serves(result.dtype, types))
    near = [result for result in results if distance(result, LARGE) < math.log2(REACH)]
    return min(near, key=lambda result: distance(result, math.inf)).strategy if near else None


def load(info: DeviceInfo) -> list[Result]:
    """A device's results, read once. A faulty file gives one warning, and no results."""
    if info not in _loaded:
        file = path()
        try:
            products = _entry(_read(file), info)["products"]
            _loaded[info] = [_parse(product, info) for product in products]
        except (OSError, ValueError) as error:
            _loaded[info] = []
            if file not in _warned:
                _warned.add(file)
                is_newer = isinstance(error, NewerFormatError)
                remedy = (
                    "upgrade arrayarm" if is_newer else "mend or delete it, or run arrayarm tune"
                )
                message = f"{file} cannot be used, so matmul runs its defaults: {error}; {remedy}"
                warnings.warn(message, RuntimeWarning, stacklevel=2)
    return _loaded[info]


def check_writable() -> None:
    """Raise now what `save` would raise later."""
    file = path()
    with _explained(file):
        file.parent.mkdir(parents=True, exist_ok=True)
        _read_for_update(file)
        tempfile.TemporaryFile(dir=file.parent).close()


def save(info: DeviceInfo, result: Result) -> None:
    """Add or replace one result. A faulty file is first copied to tuning.json.damaged."""
    file = path()
    with _explained(file), _locked(file.parent):
        document, is_sound = _read_for_update(file)
        entry = _entry(document, info)
        kept = []
        for product in entry["products"]:
            try:
                kept.append(_parse(product, info))
            except ValueError:
                is_sound = False
        if not is_sound:
            shutil.copyfile(file, f"{file}.damaged")
        kept = [other for other in kept if other[:2] != result[:2]]
        entry["products"] = [_format(each) for each in (*kept, result)]
        _write(file, json.dumps(document, indent=2) + "\n")
    _loaded.pop(info, None)


def _read(file: Path) -> dict[str, Any]:
    """The document, checked down to its devices. Their products may be for other machines."""
    try:
        document = json.loads(
            file.read_bytes(), object_pairs_hook=_without_repeats, parse_float=_number
        )
    except (FileNotFoundError, NotADirectoryError):
        return _empty()
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not valid JSON ({error})") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    version = _field(document, "version", int)
    if version > VERSION:
        raise NewerFormatError(f"its format is version {version}, and this one reads {VERSION}")
    require(version == VERSION, f"there is no format version {version}")
    for entry in _field(document, "devices", list):
        for key, kind in (("device", str), ("driver", str), ("products", list)):
            _field(entry, key, kind)
    return dict(document)


def _read_for_update(file: Path) -> tuple[dict[str, Any], bool]:
    """The document, or an empty one in place of a damaged one, and whether it was sound."""
    try:
        return _read(file), True
    except NewerFormatError as error:
        raise NewerFormatError(
            f"will not overwrite {file}: {error}; upgrade arrayarm, or move the file away"
        ) from None
    except ValueError:
        return _empty(), False


def _empty() -> dict[str, Any]:
    return {"version": VERSION, "devices": []}


def _entry(document: dict[str, Any], info: DeviceInfo) -> dict[str, Any]:
    """One entry for the device, put last in the document in place of however many it had."""
    own: dict[str, Any] = {"device": info.name, "driver": info.driver, "products": []}
    others = []
    for entry in document["devices"]:
        # By words, since editors and web pages change the kind and number of spaces.
        if all(entry[key].split() == own[key].split() for key in ("device", "driver")):
            own["products"] += entry["products"]
        else:
            others.append(entry)
    document["devices"] = [*others, own]
    return own


def _parse(product: object, info: DeviceInfo) -> Result:
    dtype, name = _field(product, "dtype", str), _field(product, "strategy", str)
    require(dtype in DTYPES, f"the dtype {dtype!r} is not one of {', '.join(DTYPES)}")
    require(name in STRATEGIES, f"the strategy {name!r} is not one of {', '.join(STRATEGIES)}")
    sizes = _field(product, "shape", list)
    is_shape = len(sizes) == 3 and all(type(size) is int and size > 0 for size in sizes)
    require(is_shape, f"the shape {sizes} is not three positive integers")
    parameters, known = _field(product, "parameters", dict), fields(STRATEGIES[name])
    for key in parameters:
        require(key in (field.name for field in known), f"{name} has no parameter {key!r}")
    for field in known:
        require(
            field.name in parameters or field.default is not MISSING, f"{name} needs {field.name}"
        )
    strategy = STRATEGIES[name](**parameters)
    try:
        # The same strategies fit both, and bfloat16 would cost an import.
        strategy.check(info, types_of("float16" if dtype == "bfloat16" else dtype))
    except ValueError as error:
        raise ValueError(f"in the {dtype} entry for {sizes}, {error}") from None
    return Result(dtype, tuple(sizes), strategy)


def _format(result: Result) -> dict[str, Any]:
    return {
        "dtype": result.dtype,
        "shape": list(result.sizes),
        "strategy": result.strategy.name,
        "parameters": asdict(result.strategy),
    }


def _field(holder: object, key: str, kind: type) -> Any:
    value = holder.get(key) if isinstance(holder, dict) else None
    noun = {int: "an integer", str: "a string", list: "a list", dict: "an object"}[kind]
    require(type(value) is kind, f'"{key}" is missing or is not {noun}')
    return value


def _number(text: str) -> float:
    """Some programs write 4 as 4.0."""
    number = float(text)
    return int(number) if number.is_integer() else number


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        require(members.setdefault(key, value) == value, f'"{key}" is given two values')
    return members


def _write(file: Path, text: str) -> None:
    """Readers see the old file or the new, even after a power cut. The caller holds the lock."""
    file = file.resolve()  # so that a link to a shared file stays one
    draft = file.with_name(f"{file.name}.{os.getpid()}.tmp")
    try:
        with draft.open("w", encoding="utf-8") as stream:
            stream.write(text)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keeps two tuners, on two devices perhaps, from losing each other's results."""
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems have no such locks
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def _explained(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(
            f"cannot write {file} ({error.strerror}): set XDG_CACHE_HOME to a writable folder"
        ) from error
