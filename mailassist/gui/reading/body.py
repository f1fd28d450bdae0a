"""A message's text. It loads nothing but the message's own pictures, and opens links only on a click."""

from PySide6.QtCore import QBuffer, QByteArray, QEvent, QSize, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QHelpEvent, QImage, QImageReader, QTextOption
from PySide6.QtWidgets import QAbstractSlider, QTextBrowser, QToolTip

from mailassist.gui.look.theme import colour, font, is_dark, light_colour
from mailassist.gui.look.widgets import tip
from mailassist.gui.reading.markup import has_own_colours, html_markup, plain_markup
from mailassist.gui.text import tr
from mailassist.mail.display import Display

_SCHEMES = ("http", "https", "mailto")
_MARGIN = 20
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
        markup = plain_markup(display.text) if display.html is None else html_markup(display.html)
        on_paper = display.html is not None and has_own_colours(markup)
        if on_paper != bool(self.property("paper")):
            self.setProperty("paper", on_paper)
            self.setStyleSheet(f"/* {on_paper} */")  # makes Qt read the property again
        link = (light_colour if on_paper else colour)("accent").name()
        self.document().setDefaultStyleSheet(f"a {{ color: {link} }} p, div, li {{ line-height: 112% }}")
        self._lay_out(markup, on_paper)
        if display.html and "<table" in markup and self.document().size().width() > self.viewport().width():
            self._lay_out(html_markup(display.html, stacked=True), on_paper)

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

    def _lay_out(self, markup: str, on_paper: bool) -> None:
        document, wrapping = self.document(), QTextOption.WrapMode
        document.clear()  # with the last message's pictures
        # Allowed to break words, Qt squeezes a table's columns down to one letter.
        self.setWordWrapMode(
            wrapping.WordWrap if "<table" in markup else wrapping.WrapAtWordBoundaryOrAnywhere
        )
        document.setLayoutEnabled(False)
        self.setHtml(markup)
        margins = document.rootFrame().frameFormat()
        margins.setTopMargin(_MARGIN if on_paper else 8)
        document.rootFrame().setFrameFormat(margins)
        document.setLayoutEnabled(True)

    def _decode(self, data: bytes) -> QImage:
        buffer = QBuffer()
        buffer.setData(QByteArray(data))
        reader = QImageReader(buffer)
        reader.setAutoTransform(True)
        size, room = reader.size(), max(self.viewport().width() - 2 * _MARGIN - 12, 200)
        if size.width() * size.height() > _MOST_PIXELS:
            return QImage()
        ratio = min(max(size.width() / room, 1.0), self.devicePixelRatioF())
        if size.width() > room * ratio:
            reader.setScaledSize(
                size.scaled(QSize(int(room * ratio), size.height()), Qt.AspectRatioMode.KeepAspectRatio)
            )
        picture = reader.read()
        picture.setDevicePixelRatio(ratio)
        return picture

    def _open_link(self, url: QUrl) -> None:
        if url.scheme().lower() in _SCHEMES:
            QDesktopServices.openUrl(url)
