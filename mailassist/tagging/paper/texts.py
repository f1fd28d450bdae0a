"""Reads the plain text that word vectors are trained on."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TextIO

from mailassist.errors import UserError
from mailassist.mail.tokens import MAX_CHARACTERS, tokenize

_OPENERS: dict[str, Callable[..., TextIO]] = {".bz2": bz2.open, ".gz": gzip.open, ".xz": lzma.open}


def read_paragraphs(paths: Iterable[Path]) -> Iterator[list[str]]:
    """The tokens of each line. Lines longer than the tokeniser accepts come in pieces."""
    for path in paths:
        try:
            with _OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding="utf-8") as file:
                while line := file.readline(MAX_CHARACTERS):
                    yield tokenize(line)
        except (OSError, EOFError, UnicodeError, lzma.LZMAError, zlib.error) as error:
            raise UserError(
                f"Cannot read {path} ({error}). Give UTF-8 text: plain, .bz2, .gz or .xz."
            ) from error
