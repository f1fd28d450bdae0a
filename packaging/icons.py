"""The application's icon as a bitmap."""

from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

ICON = Path(__file__).resolve().parents[1] / "resources" / "icons" / "mailassist.svg"


def render_icon(size: int, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    reader = QImageReader(str(ICON))
    reader.setScaledSize(QSize(size, size))
    if not reader.read().save(str(target)):
        raise SystemExit(f"Cannot draw the icon: {reader.errorString()}")
