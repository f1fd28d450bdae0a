"""A small log in the library's folder, for understanding a failure. It holds no mail text and no secret.

Modules log through `logging.getLogger(__name__)`. They may name servers, folders, ids and counts.
"""

import logging
import os
import platform
import traceback
from contextlib import suppress
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any

from mailassist import __version__

LOG_NAME = "mailassist.log"
MAX_BYTES = 500_000  # The file before the present one is kept too.
_logger = logging.getLogger("mailassist")


def start_log(folder: Path) -> None:
    """Sends this process's log to the folder. No file is made until there is something to say."""
    for handler in _logger.handlers[:]:
        _logger.removeHandler(handler)
        handler.close()
    handler = _Handler(folder / LOG_NAME, maxBytes=MAX_BYTES, backupCount=1, encoding="utf-8", delay=True)
    handler.setFormatter(_Formatter("%(asctime)s %(levelname)s %(name)s: %(message).2000s"))
    _logger.addHandler(handler)
    _logger.setLevel(logging.INFO)


def erase_log(folder: Path) -> None:
    for file in folder.glob(f"{LOG_NAME}*"):
        file.unlink(missing_ok=True)


def versions() -> str:
    return f"mailassist {__version__}, Python {platform.python_version()}, {platform.system()}"


def trace_of(error: BaseException) -> str:
    """Names an exception's type and its place in the code. Its own text is left out, as it can quote mail."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"{frames}{type(error).__module__}.{type(error).__qualname__}"


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        record.exc_text = None  # Another handler may have left the exception's text here.
        return super().format(record)

    def formatException(self, ei: Any) -> str:
        return trace_of(ei[1])


class _Handler(RotatingFileHandler):
    def _open(self) -> TextIOWrapper:
        descriptor = os.open(self.baseFilename, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        return os.fdopen(descriptor, "a", encoding="utf-8", errors="replace")

    def emit(self, record: logging.LogRecord) -> None:
        super().emit(record)
        # Another process may rotate or erase the file, so it is not kept open.
        stream, self.stream = self.stream, None
        if stream:
            with suppress(OSError):
                stream.close()

    def handleError(self, record: logging.LogRecord) -> None:
        """Ignores a log that cannot be written, which must not disturb the work."""
