"""The open message, and the commands that move no mail."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt, QTimer, QUrl
from PySide6.QtGui import QDesktopServices, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy, QWidget

from mailassist.gui.calls import Failure, on_kept
from mailassist.gui.commands import Handlers
from mailassist.gui.context import Context
from mailassist.gui.look.dialogs import Dialog, fixed_text
from mailassist.gui.look.painting import draw_avatar, draw_box
from mailassist.gui.look.theme import strong
from mailassist.gui.look.widgets import Line, Placeholder, action_button, column, label, panel, row, tip
from mailassist.gui.mailbox.message_list import sender_of, subject_of
from mailassist.gui.reading.attachments import Attachments, AttachmentsOnServer
from mailassist.gui.reading.body import Body
from mailassist.gui.runner import EXPLORE, READ
from mailassist.gui.session import Session
from mailassist.gui.tags import TopicsBar
from mailassist.gui.text import day, long_date, tr, trn
from mailassist.mail.display import Display, render, source_text
from mailassist.mail.headers import decode
from mailassist.mail.message import Message, Person
from mailassist.mail.parsing import parse_message
from mailassist.records import Summary
from mailassist.services.library import Library, original
from mailassist.services.tags import Describer, Topics
from mailassist.services.triage import kept_until, reply_link

_LONGEST_SUBJECT = 160
_MOST_RECIPIENTS = 40
_WRAPPED_LINE = re.compile(r"^([^>\s].{54,79})\n(?=[^\W\d_])", re.MULTILINE)
_TOPICS_PATIENCE_MS = 200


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
        self.subject.setFont(strong(1.2))
        self.subject.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.subject.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.subject.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.avatar = Avatar(34)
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
        people = row(self.avatar, column(first, second, spacing=0), spacing=10, margins=(0, 0, 6, 0))
        commands = context.commands
        self.reply = action_button(commands.reply, "reply")
        self.unread, self.flag = (
            action_button(commands.unread, "unread"),
            action_button(commands.flag, "flag"),
        )
        top = row(self.subject, spacing=2)
        top.setStretch(0, 1)
        for button in (self.reply, self.unread, self.flag):
            top.addWidget(button, 0, Qt.AlignmentFlag.AlignTop)
        self.unread.setCheckable(True)
        self.flag.setCheckable(True)
        self.setLayout(column(top, people, spacing=3, margins=(20, 6, 14, 2)))

    def show_summary(self, message: Summary) -> None:
        subject = subject_of(message)
        self.subject.setText(subject[:_LONGEST_SUBJECT] + "…" * (len(subject) > _LONGEST_SUBJECT))
        self.subject.setToolTip(tip(subject) if len(subject) > _LONGEST_SUBJECT else "")
        self.avatar.person = Person(message.sender_name, message.sender)
        self.avatar.update()
        self.sender_name.setText(sender_of(message)[:80])
        self.address.setText(message.sender if message.sender_name else "")
        self.date.setText(long_date(message.date))
        self.unread.setChecked(bool(message.unread))
        self.flag.setChecked(bool(message.flagged))
        self.flag.set_icon("flagged" if message.flagged else "flag")
        place = ", ".join(map(self._session.path, message.folders))[:60]
        if message.kept and self._session.is_unfiled(message):
            until = kept_until(self._session.library, [message.id]).get(message.id)
            place = tr("Kept until {day}", day=day(until)) if until else tr("Kept in {folder}", folder=place)
        self.folders.setText(place)

    def show_recipients(self, recipients: tuple[Person, ...]) -> None:
        shown = recipients[:_MOST_RECIPIENTS]
        names = ", ".join(name or address for name, address in shown)
        self.recipients.setText(tr("To {names}", names=names) if names else "")
        self.recipients.setToolTip(tip("\n".join(f"{name} <{address}>".strip() for name, address in shown)))


class Opened(NamedTuple):
    id: int
    message: Message
    display: Display


def open_message(library: Library, message: int) -> Opened:
    raw = original(library, message)
    return Opened(message, parse_message(raw), render(raw))


def load_charsets(library: Library) -> None:
    """Has chardet load its models, which would otherwise hold up the first message with an accent."""
    decode("Café".encode("latin-1"), "iso-8859-1")


class ReadingPane(QWidget):
    """Shows the open message. A preview is narrow, so it has no tags and wraps plain text anew."""

    def __init__(self, context: Context, is_preview: bool = False) -> None:
        super().__init__()
        self._is_preview = is_preview
        self._session = context.session
        self._open_key, self._topics_key = f"open {id(self)}", f"topics {id(self)}"
        self.header = Header(context)
        self.note = Line(tone="muted", scale=0.9)
        self.attachments = Attachments(self._session)
        self.on_server = AttachmentsOnServer(context)
        self.on_server.fetched.connect(self._follow_fetch)
        self.extras = column(self.note, self.attachments, self.on_server, spacing=4, margins=(20, 0, 20, 0))
        self.body = Body()
        self.topics = TopicsBar(context)
        self.topics.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        message = column(self.header, self.extras, self.body, self.topics, spacing=0)
        message.setStretchFactor(self.body, 1)
        self.placeholder = Placeholder(panel(message))
        self.setLayout(column(self.placeholder))
        self.setMinimumWidth(340)
        self.topics.setHidden(is_preview)
        self.opened: Opened | None = None
        self.summary: Summary | None = None
        self._overdue = QTimer(self, interval=_TOPICS_PATIENCE_MS, singleShot=True)
        self._overdue.timeout.connect(lambda: self._show_topics())
        self._session.tags_changed.connect(self._describe)
        self.show_selection(None, 0)

    def show_selection(self, message: Summary | None, count: int) -> None:
        single = message if count == 1 else None
        before, self.summary = self.summary, single
        if single is None:
            self.opened = None
            self._session.runner.withdraw(self._open_key)
            if message:
                title = trn("{n} message selected", "{n} messages selected", count)
                self.placeholder.show_notice("all", title, tr("Every key and button acts on them all."))
            else:
                self.placeholder.show_notice(
                    "mail", tr("No message selected"), tr("Press ? to see the keys.")
                )
            return
        self.header.show_summary(single)
        if before is None or before.id != single.id:
            self.reload()

    def reload(self) -> None:
        """Reads the open message from the library again."""
        if self.summary:
            self._session.runner.withdraw(self._topics_key)
            self._session.runner.run(
                READ,
                open_message,
                self.summary.id,
                then=self._show,
                otherwise=self._explain,
                key=self._open_key,
            )

    def _show(self, opened: Opened) -> None:
        self.opened, display = opened, opened.display
        self._describe()
        self.header.show_recipients(opened.message.recipients)
        if opened.message.problem:
            note = tr("Part of this message could not be read: {why}", why=opened.message.problem)
        else:
            blocked = display.blocked_pictures
            note = trn("{n} remote picture was not loaded.", "{n} remote pictures were not loaded.", blocked)
        self.note.setText(note)
        self.note.setVisible(bool(opened.message.problem or display.blocked_pictures))
        # Attachments that are still on the server hold placeholders, which must not be saved.
        is_trimmed = self.on_server.show_message(opened.id, display.attachments)
        self.attachments.show_attachments([] if is_trimmed else display.attachments)
        self.placeholder.show_content()
        if self._is_preview:
            display = replace(display, text=_WRAPPED_LINE.sub(r"\1 ", display.text))
        self.body.show_display(display)

    def _follow_fetch(self, message: int) -> None:
        if self.opened and self.opened.id == message:
            self.reload()

    def _describe(self) -> None:
        if self.opened and self.summary and self.opened.id == self.summary.id and not self._is_preview:
            self._overdue.start()
            task = on_kept(Describer, Describer.topics)
            self._session.runner.run(
                EXPLORE,
                task,
                self.opened.id,
                then=self._show_topics,
                otherwise=self._do_without_topics,
                key=self._topics_key,
                urgent=True,
            )

    def _show_topics(self, topics: Topics | None = None) -> None:
        """Without topics it clears the last message's, which a slow answer would leave under this one."""
        self._overdue.stop()
        self.topics.show_topics(topics or Topics(0, [], []))

    def _do_without_topics(self, failure: Failure) -> None:
        if failure.is_bug:
            self._session.failed.emit(failure)

    def _explain(self, failure: Failure) -> None:
        title, text = tr("This message cannot be shown"), "" if failure.is_bug else failure.text
        button = tr("Repair the Library…") if failure.is_damage else ""
        self.placeholder.show_notice(
            "warning", title, text, button, lambda: self._session.failed.emit(failure)
        )
        if failure.is_bug:
            self._session.failed.emit(failure)


def reading_handlers(
    parent: QWidget, context: Context, message: Summary, selected: Callable[[], list[int]]
) -> Handlers:
    """Gives the commands that move no mail. A mark toggles `message`, and the other selected follow it."""
    commands, session = context.commands, context.session
    return {
        commands.reply: lambda: session.runner.run(
            READ, reply_link, message.id, then=partial(_hand_over, session), key="reply"
        ),
        commands.unread: lambda: context.filer.mark(selected(), unread=not message.unread),
        commands.flag: lambda: context.filer.mark(selected(), flagged=not message.flagged),
        commands.sender: lambda: context.show_person.emit(message.sender),
        commands.source: lambda: _show_source(parent, session, message.id),
    }


def _hand_over(session: Session, link: str) -> None:
    if not QDesktopServices.openUrl(QUrl.fromEncoded(link.encode(), QUrl.ParsingMode.StrictMode)):
        session.notify(tr("No mail client opened. Choose a default one in your system’s settings."))


def _show_source(parent: QWidget, session: Session, message: int) -> None:
    def show(source: str) -> None:
        dialog = Dialog(parent, tr("Message source"))
        view = fixed_text(source, tr("Message source"))
        dialog.add_buttons(tr("Close"), can_cancel=False)
        dialog.lay_out(view)
        dialog.resize(820, 580)
        dialog.open()

    session.runner.run(READ, _source_of, message, then=show, key="source")


def _source_of(library: Library, message: int) -> str:
    return source_text(original(library, message))
