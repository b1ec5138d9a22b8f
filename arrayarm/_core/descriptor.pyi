from typing import Any, TypeAlias

from . import protocol

class Backend:
    name: str
    device: Any
    is_host: bool
    is_usable: bool
    max_bytes: int
    fusion_threshold: int
    recomputes_from: int
    longest_fused_row: int

AnyBackend: TypeAlias = Backend | protocol.Backend

class Descriptor:
    @property
    def _backend(self) -> protocol.Backend: ...
