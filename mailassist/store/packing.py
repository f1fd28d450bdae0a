"""How originals are kept: each as one Zstandard frame, with a checksum."""

import threading
from contextlib import suppress

import zstandard

from mailassist.errors import Damaged


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)


_per_thread = _PerThread()


def pack(raw: bytes) -> bytes:
    return _per_thread.compressor.compress(raw)


def unpack(packed: bytes) -> bytes:
    # Damage can leave a value of another type, or a size that no memory could hold.
    with suppress(zstandard.ZstdError, TypeError, MemoryError, OverflowError, SystemError):
        # A frame that claims to be empty is not checked.
        if (raw := zstandard.decompress(packed)) or packed == pack(b""):
            return raw
    raise Damaged("A message in the library is damaged.")
