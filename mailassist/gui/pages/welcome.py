"""First launch: the ways to get mail in."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QFontMetrics, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QLabel, QWidget

from mailassist.gui.context import Context
from mailassist.gui.look.painting import CENTRE, draw_box, draw_text, line_height
from mailassist.gui.look.theme import app_icon, draw_icon, font, strong
from mailassist.gui.look.widgets import column, label, row
from mailassist.gui.text import tr
from mailassist.services.servers import thunderbird_accounts

_MOST_OFFERED = 2  # More would not fit a small screen.


class Way(QAbstractButton):
    def __init__(self, icon: str, title: str, detail: str) -> None:
        super().__init__(text=title)
        self._icon, self._detail = icon, detail
        self.setAccessibleDescription(detail)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def sizeHint(self) -> QSize:
        text = QFontMetrics(font(0.94)).horizontalAdvance(self._detail)
        return QSize(min(text + 112, 48 * line_height()), 2 * line_height() + 36)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        area, half = self.rect(), line_height() // 2 + 2
        with QPainter(self) as painter:
            draw_box(
                painter,
                area,
                "side" if self.underMouse() else "raised",
                "fill" if self.hasFocus() else "edge",
                10,
            )
            draw_box(painter, QRect(16, area.center().y() - 19, 40, 40), "soft", radius=10)
            draw_icon(painter, self._icon, "accent", 26, area, 20)
            draw_icon(painter, "right", "faint", area.right() - 30, area)
            draw_text(painter, area.adjusted(70, -half, -36, -half), self.text(), face=strong(1.05))
            draw_text(painter, area.adjusted(70, half, -36, half), self._detail, "muted", font(0.94))


class WelcomePage(QWidget):
    sample_wanted = Signal()
    account_wanted = Signal(object)  # an address and its Server

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.ways: list[Way] = []
        self._list = column(spacing=10)
        logo = QLabel(pixmap=app_icon().pixmap(QSize(72, 72), self.devicePixelRatioF()))
        texts = (
            label(tr("Welcome to mailassist"), "title"),
            label(tr("It learns how you file your mail, then suggests a folder for each message."), "muted"),
        )
        promise = label(tr("Everything stays on this computer, and nothing moves until you say so."), "muted")
        for each in (logo, *texts, promise):
            each.setAlignment(CENTRE)
        self.setLayout(column(None, logo, 10, *texts, 20, row(None, self._list, None), 16, promise, None, 30))
        known = [] if context.session.accounts else thunderbird_accounts()[:_MOST_OFFERED]
        for address, server in known:
            title = tr("Connect {address}", address=address)
            detail = tr("Thunderbird reads it from {host}. What you file here shows there.", host=server.host)
            self._add_way("server", title, detail, partial(self.account_wanted.emit, (address, server)))
        title = tr("Connect another account") if known else tr("Connect your mail account")
        detail = tr("Gmail, Outlook or any IMAP server. What you file shows in your mail client.")
        self._add_way("plus" if known else "server", title, detail, context.commands.add_account.trigger)
        detail = tr("What you file in the copy never reaches your mail client.")
        self._add_way(
            "import", tr("Import a copy of mail files"), detail, context.commands.import_mail.trigger
        )
        self._add_way(
            "spark", tr("Try the sample"), tr("An invented mailbox to play with"), self.sample_wanted.emit
        )

    def _add_way(self, icon: str, title: str, detail: str, chosen: Callable[[], object]) -> None:
        way = Way(icon, title, detail)
        way.clicked.connect(lambda: chosen())
        self.ways.append(way)
        self._list.addWidget(way)

    def take_focus(self) -> None:
        self.ways[0].setFocus()
