"""How originals are kept: each as one Zstandard frame, with a checksum."""

import zstandard

from mailassist.errors import UserError


def pack(raw: bytes) -> bytes:
    return zstandard.ZstdCompressor(level=1, write_checksum=True).compress(raw)


def unpack(packed: bytes) -> bytes:
    try:
        return zstandard.decompress(packed)
    except zstandard.ZstdError as error:
        raise UserError(
            "A message in the library is damaged. Import its source into a new library."
        ) from error
