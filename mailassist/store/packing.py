"""How originals are kept: each as one Zstandard frame, with a checksum."""

import threading

import zstandard

from mailassist.errors import UserError


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)


_per_thread = _PerThread()


def pack(raw: bytes) -> bytes:
    return _per_thread.compressor.compress(raw)


def unpack(packed: bytes) -> bytes:
    try:
        return zstandard.decompress(packed)
    except zstandard.ZstdError as error:
        raise UserError(
            "A message in the library is damaged. Import its source into a new library."
        ) from error
