"""Who wrote the open message, to whom, when and about what."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy, QWidget

from mailassist.gui.context import Context
from mailassist.gui.dates import long_date
from mailassist.gui.look.painting import draw_avatar, draw_box
from mailassist.gui.look.theme import strong
from mailassist.gui.look.widgets import Line, column, label, row, tip
from mailassist.gui.mailbox.model import sender_of, subject_of
from mailassist.gui.text import tr
from mailassist.mail.message import Person
from mailassist.records import Summary

_LONGEST_SUBJECT = 160
_MOST_RECIPIENTS = 40


class Avatar(QAbstractButton):
    def __init__(self, side: int) -> None:
        super().__init__()
        self.person = Person("", "")
        self.setFixedSize(side, side)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_avatar(painter, self.rect(), *self.person)
            if self.hasFocus():
                draw_box(painter, self.rect(), None, "fill", self.width() / 2)


class Header(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._session = context.session
        self.subject = label(wrap=True)
        self.subject.setFont(strong(1.35))
        self.subject.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.subject.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.subject.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.avatar = Avatar(38)
        self.avatar.setAccessibleName(tr("About the sender"))
        self.avatar.setToolTip(tip(tr("About the sender")))
        self.avatar.setCursor(Qt.CursorShape.PointingHandCursor)
        self.avatar.clicked.connect(context.commands.sender.trigger)
        self.sender_name, self.address = Line(bold=True), Line(tone="muted", scale=0.94)
        self.recipients, self.folders = Line(tone="muted", scale=0.94), Line(tone="muted", scale=0.94)
        self.date = label(kind="muted")
        self.date.setFont(self.address.font())
        for long in (self.address, self.recipients):
            long.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        first, second = row(self.sender_name, self.address, self.date), row(self.recipients, self.folders)
        first.setStretchFactor(self.address, 1)
        second.setStretchFactor(self.recipients, 1)
        people = row(self.avatar, column(first, second, spacing=1), spacing=10)
        self.setLayout(column(self.subject, people, spacing=10, margins=(20, 14, 20, 8)))

    def show_summary(self, message: Summary) -> None:
        subject = subject_of(message)
        self.subject.setText(subject[:_LONGEST_SUBJECT] + "…" * (len(subject) > _LONGEST_SUBJECT))
        self.subject.setToolTip(tip(subject) if len(subject) > _LONGEST_SUBJECT else "")
        self.avatar.person = Person(message.sender_name, message.sender)
        self.avatar.update()
        self.sender_name.setText(sender_of(message)[:80])
        self.address.setText(message.sender if message.sender_name else "")
        self.date.setText(long_date(message.date))
        self.folders.setText(", ".join(map(self._session.path, message.folders))[:60])

    def show_recipients(self, recipients: tuple[Person, ...]) -> None:
        shown = recipients[:_MOST_RECIPIENTS]
        names = ", ".join(name or address for name, address in shown)
        self.recipients.setText(tr("To {names}", names=names) if names else "")
        self.recipients.setToolTip(tip("\n".join(f"{name} <{address}>".strip() for name, address in shown)))
