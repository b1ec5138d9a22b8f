"""Compiled programs on disk. Any failure here is a miss, and so costs only a compilation."""

import hashlib
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

_DIGEST_BYTES = hashlib.sha256().digest_size


def user_cache_folder() -> Path:
    """XDG_CACHE_HOME, which its specification says to ignore unless absolute, or ~/.cache."""
    chosen = os.environ.get("XDG_CACHE_HOME", "")
    return Path(chosen if os.path.isabs(chosen) else os.path.expanduser("~/.cache"))


class BinaryCache:
    """One file per program, in a folder for one device and driver."""

    def __init__(self, device: str, driver: str) -> None:
        readable = re.sub(r"[^a-z0-9]+", "-", device.lower()).strip("-")[:40]
        exact = hashlib.sha256(f"{device}\n{driver}".encode()).hexdigest()[:16]
        self.folder = user_cache_folder() / "arrayarm" / "programs" / f"{readable}-{exact}"

    def read(self, key: str) -> bytes | None:
        path = self._path(key)
        try:
            content = path.read_bytes()
        except OSError:
            return None
        checksum, binary = content[:_DIGEST_BYTES], content[_DIGEST_BYTES:]
        # Drivers may crash on a damaged binary rather than refuse it.
        return binary if checksum == _checksum(path, binary) else None

    def write(self, key: str, binary: bytes) -> None:
        path = self._path(key)
        with suppress(OSError):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            handle, draft = tempfile.mkstemp(dir=self.folder, suffix=".tmp")
            try:
                with open(handle, "wb") as file:
                    file.write(_checksum(path, binary) + binary)
                os.replace(draft, path)  # other processes see all of the file or none
            finally:
                Path(draft).unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        return self.folder / f"{hashlib.sha256(key.encode()).hexdigest()}.bin"


def _checksum(path: Path, binary: bytes) -> bytes:
    """Covers the name too, so that one program's file cannot stand in for another's."""
    return hashlib.sha256(path.name.encode() + binary).digest()
