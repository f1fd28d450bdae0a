"""A message's text. It loads nothing but the message's own pictures, and opens links only on a click."""

from PySide6.QtCore import QBuffer, QByteArray, QEvent, QSize, Qt, QUrl
from PySide6.QtGui import (
    QDesktopServices,
    QHelpEvent,
    QImage,
    QImageReader,
    QPainter,
    QResizeEvent,
    QTextOption,
)
from PySide6.QtWidgets import QAbstractSlider, QTextBrowser, QToolTip

from mailassist.gui.look.theme import colour, font, is_dark
from mailassist.gui.look.widgets import tip
from mailassist.gui.reading.markup import ANY_WIDTH, markup_of
from mailassist.gui.text import tr
from mailassist.mail.display import Display

_SCHEMES = ("http", "https", "mailto")
_MARGIN = 20
_LONGEST_LINE = 110  # In characters.
_MOST_PIXELS = 50_000_000


class Body(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setTabChangesFocus(True)
        self.setAccessibleName(tr("Message text"))
        self.document().setDocumentMargin(_MARGIN)
        # A bar that came and went would have the text laid out twice.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        bar = self.verticalScrollBar()
        bar.setEnabled(False)
        bar.rangeChanged.connect(lambda _, most: bar.setEnabled(most > 0))
        self.setFont(font(1.05))
        self.anchorClicked.connect(self._open_link)
        self._display = Display(None, "")
        self._drawn_dark: bool | None = None

    def show_display(self, display: Display) -> None:
        self._display, self._drawn_dark = display, is_dark()
        rules = (
            f"a {{ color: {colour('accent').name()}; text-decoration: none }} p, div {{ line-height: 115% }}"
        )
        self.document().setDefaultStyleSheet(rules)
        for most_columns in (ANY_WIDTH, 3, 0):
            markup = markup_of(display, most_columns)
            # Allowed to break words, Qt squeezes a table's columns down to one letter.
            breaks_words = not most_columns or "<table" not in markup
            self._lay_out(markup, breaks_words)
            if breaks_words or self.document().size().width() <= self.viewport().width():
                break

    def turn_page(self, direction: int) -> None:
        steps = QAbstractSlider.SliderAction
        self.verticalScrollBar().triggerAction(
            steps.SliderPageStepAdd if direction > 0 else steps.SliderPageStepSub
        )

    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        """Always an image: given nothing, Qt would look for a local file of that name."""
        url = QUrl(name)
        data = self._display.pictures.get(url.path()) if url.scheme() == "cid" else None
        if data and not (picture := self._decode(data)).isNull():
            return picture
        blank = QImage(1, 1, QImage.Format.Format_ARGB32)
        blank.fill(Qt.GlobalColor.transparent)
        return blank

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and getattr(self, "_drawn_dark", None) == (not is_dark()):
            self.show_display(self._display)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            # A link's text can claim any address.
            QToolTip.showText(event.globalPos(), tip(self.anchorAt(event.pos())), self)
            return True
        return super().viewportEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._set_margins()

    def _lay_out(self, markup: str, breaks_words: bool) -> None:
        document, wrapping = self.document(), QTextOption.WrapMode
        document.clear()  # The last message's pictures go too.
        self.setWordWrapMode(wrapping.WrapAtWordBoundaryOrAnywhere if breaks_words else wrapping.WordWrap)
        document.setLayoutEnabled(False)
        self.setHtml(markup)
        self._set_margins()
        document.setLayoutEnabled(True)

    def _set_margins(self) -> None:
        """Long lines are hard to follow, so a wide pane leaves its right side empty."""
        frame = self.document().rootFrame()
        margins = frame.frameFormat()
        margins.setTopMargin(8)
        margins.setRightMargin(max(self.viewport().width() - _MARGIN - self._column_width(), _MARGIN))
        if margins != frame.frameFormat():
            frame.setFrameFormat(margins)

    def _column_width(self) -> int:
        widest = _LONGEST_LINE * self.fontMetrics().averageCharWidth()
        return max(min(self.viewport().width() - 2 * _MARGIN, widest), 200)

    def _decode(self, data: bytes) -> QImage:
        buffer = QBuffer()
        buffer.setData(QByteArray(data))
        reader = QImageReader(buffer)
        reader.setAutoTransform(True)
        size, room = reader.size(), self._column_width() - 12
        if size.width() * size.height() > _MOST_PIXELS:
            return QImage()
        ratio = min(max(size.width() / room, 1.0), self.devicePixelRatioF())
        if size.width() > room * ratio:
            reader.setScaledSize(
                size.scaled(QSize(int(room * ratio), size.height()), Qt.AspectRatioMode.KeepAspectRatio)
            )
        picture = reader.read()
        if picture.hasAlphaChannel() and is_dark():  # It was drawn for a white page.
            picture = picture.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
            with QPainter(picture) as painter:
                painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_DestinationOver)
                painter.fillRect(picture.rect(), Qt.GlobalColor.white)
        picture.setDevicePixelRatio(ratio)
        return picture

    def _open_link(self, url: QUrl) -> None:
        if url.scheme().lower() in _SCHEMES:
            QDesktopServices.openUrl(url)
