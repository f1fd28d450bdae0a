"""The inbox by suggested folder. What it shows stands still until the user asks it to look again."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from PySide6.QtCore import QAbstractListModel, QObject, QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QListView, QWidget

from mailassist.gui.calls import Failure, suggest
from mailassist.gui.context import Context
from mailassist.gui.look.lists import TOP, Index, RowPainter
from mailassist.gui.look.painting import (
    CENTRE,
    RIGHT,
    draw_box,
    draw_pill,
    draw_text,
    draw_tick_box,
    line_height,
)
from mailassist.gui.look.theme import draw_icon, font, strong
from mailassist.gui.look.widgets import Button, tip
from mailassist.gui.mailbox.message_list import sender_of, subject_of
from mailassist.gui.pages.page import Page
from mailassist.gui.runner import MODEL
from mailassist.gui.session import Session
from mailassist.gui.text import confidence, messages, short_date, tr, trn
from mailassist.records import Suggestion, Summary, Verdict
from mailassist.services.library import folder_ids, ids_within, summaries

_GAP_ABOVE_GROUP = 12

_TICK_COLUMN = 56

_MOST_AT_ONCE = 2000
_STEP = 100
_KEY = "review"


@dataclass(eq=False)
class Candidate:
    message: Summary
    choice: Suggestion
    ticked: bool
    waiting: bool = True  # still in the inbox


@dataclass(eq=False)
class Group:
    folder: int
    sure: bool
    members: list[Candidate]

    @property
    def waiting(self) -> list[Candidate]:
        return [member for member in self.members if member.waiting]

    @property
    def ticked(self) -> list[Candidate]:
        return [member for member in self.waiting if member.ticked]


Row = tuple[Group, Candidate | None]  # a heading has no candidate


def grouped(candidates: Iterable[Candidate]) -> list[Group]:
    """Surest first, within each group and among them. A folder's doubtful messages form a group apart."""
    members = defaultdict(list)
    for candidate in sorted(candidates, key=lambda candidate: -candidate.choice.confidence):
        members[candidate.choice.folder, candidate.choice.sure].append(candidate)
    return sorted((Group(*key, each) for key, each in members.items()), key=_standing, reverse=True)


def _standing(group: Group) -> tuple[bool, int, int]:
    """Of groups that show the same confidence, the larger comes first."""
    sureness = fmean(each.choice.confidence for each in group.members)
    return group.sure, min(round(sureness * 100), 99), len(group.members)


def button_area(row: QRect) -> QRect:
    width = 9 * line_height()
    return QRect(
        row.right() - width - 22,
        row.top() + _GAP_ABOVE_GROUP + 6,
        width,
        row.height() - _GAP_ABOVE_GROUP - 12,
    )


def tick_state(group: Group, member: Candidate | None) -> Qt.CheckState:
    ticks = {each.ticked for each in ([member] if member else group.waiting)}
    if len(ticks) > 1:
        return Qt.CheckState.PartiallyChecked
    return Qt.CheckState.Checked if True in ticks else Qt.CheckState.Unchecked


class ReviewModel(QAbstractListModel):
    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.rows: list[Row] = []

    def set_rows(self, rows: list[Row]) -> None:
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def describe(self, group: Group) -> str:
        count, account = messages(len(group.waiting)), self._session.account_note(group.folder)
        return tr("{messages} in {account}", messages=count, account=account) if account else count

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        group, member = self.rows[index.row()]
        if role == Qt.ItemDataRole.CheckStateRole:
            return tick_state(group, member)
        if role == Qt.ItemDataRole.ToolTipRole and member:
            return tip(f"{member.choice.reason}\n\n{member.message.preview}")
        if role != Qt.ItemDataRole.AccessibleTextRole:
            return None
        if member:
            message = member.message
            return f"{sender_of(message)}, {subject_of(message)}, {confidence(member.choice.confidence)}"
        doubt = [] if group.sure else [tr("not sure")]
        return ", ".join([self._session.path(group.folder), self.describe(group), *doubt])


class ReviewPainter(RowPainter):
    inset = (16, 0)

    def __init__(self, session: Session, model: ReviewModel, view: QWidget) -> None:
        super().__init__(view)
        self._session, self._model = session, model

    def height(self, index: Index) -> int:
        return line_height() + (14 if self._model.rows[index.row()][1] else 26 + _GAP_ABOVE_GROUP)

    def frame(self, row: QRect, index: Index) -> QRect:
        return (
            super()
            .frame(row, index)
            .adjusted(0, 0 if self._model.rows[index.row()][1] else _GAP_ABOVE_GROUP, 0, 0)
        )

    def draw(self, painter: QPainter, area: QRect, index: Index, selected: bool) -> None:
        group, member = self._model.rows[index.row()]
        if member:
            self._draw_member(painter, area.adjusted(42, 0, -12, 0), member)
        else:
            self._draw_heading(painter, area, group, selected)
        draw_tick_box(painter, area.left() + 14, area, tick_state(group, member))

    def _draw_heading(self, painter: QPainter, area: QRect, group: Group, selected: bool) -> None:
        if not selected:
            draw_box(painter, area, "side", "line", 7)
        button, count = button_area(area.adjusted(0, -_GAP_ABOVE_GROUP, self.inset[0], 0)), len(group.ticked)
        draw_box(painter, button, "fill" if count else None, None if count else "edge", 6)
        caption = trn("File {n} message", "File {n} messages", count) if count else tr("None ticked")
        draw_text(painter, button, caption, "on_fill" if count else "muted", strong(0.94), CENTRE)
        draw_icon(painter, "folder", "accent", area.left() + 42, area)
        area = area.adjusted(66, 0, -button.width() - 20, 0)
        path = self._session.path(group.folder).replace("/", " / ")
        area.adjust(draw_text(painter, area, path, face=strong(1.05)) + 10, 0, 0, 0)
        draw_text(painter, area, self._model.describe(group), "muted", font(0.92))
        if not group.sure:
            draw_pill(painter, area, "unsure", tr("Not sure"), "", "warn", "warn_soft")

    def _draw_member(self, painter: QPainter, area: QRect, member: Candidate) -> None:
        message, choice, unit = member.message, member.choice, line_height()
        draw_text(
            painter, area, confidence(choice.confidence), "good" if choice.sure else "warn", font(0.9), RIGHT
        )
        draw_text(
            painter, area.adjusted(0, 0, -3 * unit, 0), short_date(message.date), "muted", font(0.9), RIGHT
        )
        draw_text(painter, QRect(area.left(), area.top(), 10 * unit, area.height()), sender_of(message))
        area = area.adjusted(11 * unit, 0, -9 * unit, 0)
        area.adjust(draw_text(painter, area, subject_of(message)) + 10, 0, 0, 0)
        if area.width() > 3 * unit:
            draw_text(painter, area, message.preview, "muted", font(0.94))


class ReviewList(QListView):
    accepted = Signal(object)  # a Group
    opened = Signal(object)  # a message's id

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.review = ReviewModel(session, self)
        self.setModel(self.review)
        self.setItemDelegate(ReviewPainter(session, self.review, self))
        self.setAccessibleName(tr("Inbox by suggested folder"))
        self.setMouseTracking(True)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.verticalScrollBar().setSingleStep(20)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_groups(self, groups: list[Group], cursor: Row | None = None) -> None:
        rows: list[Row] = [
            (group, member) for group in groups if group.waiting for member in (None, *group.waiting)
        ]
        if rows != self.review.rows:
            old, scrolled = self.currentIndex().row(), self.verticalScrollBar().value()
            cursor = cursor or (self.review.rows[old] if old >= 0 else None)
            self.review.set_rows(rows)
            self.doItemsLayout()
            self.verticalScrollBar().setValue(scrolled)
            self.setCurrentIndex(self.review.index(rows.index(cursor) if cursor in rows else 0))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, index = event.key(), self.currentIndex()
        if not index.isValid():
            return
        group, member = self.review.rows[index.row()]
        if key == Qt.Key.Key_Space:
            self._toggle(index.row())
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if not event.isAutoRepeat():
                self.accepted.emit(group)
        elif key == Qt.Key.Key_O and member:
            self.opened.emit(member.message.id)
        elif step := {Qt.Key.Key_J: 1, Qt.Key.Key_K: -1}.get(Qt.Key(key)):
            self.setCurrentIndex(
                self.review.index(min(max(index.row() + step, 0), len(self.review.rows) - 1))
            )
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        index = self.indexAt(point)
        if not index.isValid() or event.button() != Qt.MouseButton.LeftButton:
            return
        group, member = self.review.rows[index.row()]
        on_button = member is None and button_area(self.visualRect(index)).contains(point)
        self.setCurrentIndex(index)
        if on_button:
            self.accepted.emit(group)
        elif point.x() < _TICK_COLUMN:
            self._toggle(index.row())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Never accepts: the next group's button has just moved under the pointer."""
        index = self.indexAt(event.position().toPoint())
        if index.isValid() and event.position().x() < _TICK_COLUMN:
            self._toggle(index.row())
        elif (
            index.isValid() and index == self.currentIndex() and (member := self.review.rows[index.row()][1])
        ):
            self.opened.emit(member.message.id)

    def _toggle(self, row: int) -> None:
        group, member = self.review.rows[row]
        ticked = tick_state(group, member) != Qt.CheckState.Checked
        for each in [member] if member else group.waiting:
            each.ticked = ticked
        self.review.dataChanged.emit(self.review.index(row), self.review.index(row))
        self.viewport().update()


class ReviewPage(Page):
    def __init__(self, context: Context) -> None:
        self.list = ReviewList(context.session)
        super().__init__(context, tr("Review"), self.list)
        self.groups: list[Group] = []
        self._ids: list[int] = []
        self._candidates: list[Candidate] = []
        self._choices: dict[tuple[int, int], bool] = {}  # the user's ticks, by message and folder
        self._coming_back = False
        self.tools.addWidget(Button(tr("Look Again"), self.look, icon_name="refresh"))
        self.list.accepted.connect(self._accept)
        self.list.opened.connect(self._open)
        self.session.mail_changed.connect(self._follow_mail)
        context.filer.settled.connect(self._follow_mail)

    def enter(self) -> None:
        if self._coming_back:
            self._coming_back = False
            self._follow_mail()
        else:
            self.look()

    def look(self) -> None:
        for each in (member for group in self.groups for member in group.members):
            if each.ticked != each.choice.sure:
                self._choices[each.message.id, each.choice.folder] = each.ticked
        inboxes = self.session.inboxes
        share = _MOST_AT_ONCE // max(len(inboxes), 1)
        self._ids = [
            each for inbox in inboxes for each in folder_ids(self.session.library, inbox.id, share).tolist()
        ]
        self.groups, self._candidates = [], []
        self.subtitle.setText("")
        self._ask(0)

    def _ask(self, done: int) -> None:
        def receive(suggested: dict[int, Verdict]) -> None:
            for message in summaries(self.session.library, suggested):
                if choices := suggested[message.id].suggestions:
                    ticked = choices[0].sure and message.id not in self.context.advice.skipped
                    ticked = self._choices.get((message.id, choices[0].folder), ticked)
                    self._candidates.append(Candidate(message, choices[0], ticked))
            if self.isVisible():
                self._ask(done + _STEP)

        if done < len(self._ids):
            progress = tr("{done:,} of {total:,}", done=done, total=len(self._ids))
            self.placeholder.show_notice("review", tr("Sorting the inbox…"), progress)
            ids = self._ids[done : done + _STEP]
            self.session.runner.run(MODEL, suggest, ids, then=receive, otherwise=self._explain, key=_KEY)
        else:
            self.session.runner.withdraw(_KEY)
            self.groups = grouped(self._candidates)
            self._show()
            self.list.scrollToTop()

    def _explain(self, failure: Failure) -> None:
        self.placeholder.show_notice(
            "warning", tr("The inbox could not be sorted"), "", tr("Try Again"), self.look
        )
        self.session.failed.emit(failure)

    def _follow_mail(self) -> None:
        if self.groups and self.isVisible() and not self.context.filer.pending:
            waiting = set(
                ids_within(self.session.library, self._ids, [inbox.id for inbox in self.session.inboxes])
            )
            back = None
            for group in self.groups:
                for member in group.members:
                    back = group if not member.waiting and member.message.id in waiting else back
                    member.waiting = member.message.id in waiting
            self._show(back)

    def _show(self, cursor: Group | None = None) -> None:
        self.list.show_groups(self.groups, (cursor, None) if cursor else None)
        count = sum(len(group.waiting) for group in self.groups)
        total = sum(inbox.size for inbox in self.session.inboxes)
        shown = (
            messages(count)
            if len(self._ids) >= total or count >= total
            else tr("The newest {n:,} of {total:,}", n=count, total=total)
        )
        keys = tr("{messages}, surest first. Space ticks, Enter files a group, O opens.", messages=shown)
        self.subtitle.setText(keys if count else tr("The inbox, grouped by suggested folder"))
        notice, commands = self.placeholder.show_notice, self.context.commands
        if count:
            self.placeholder.show_content()
        elif not self.session.inboxes:
            notice(
                "inbox", tr("There is no inbox"), tr("Right-click a folder and choose Use As to make it one.")
            )
        elif not total or (self.groups and total <= len(self._ids) and self.context.filer.pending):
            notice("check", tr("All filed"), tr("There is nothing left in the inbox."))
        elif self.groups:
            notice(
                "check", tr("That batch is filed"), tr("The inbox holds more."), tr("Look Again"), self.look
            )
        else:
            text = tr("Create a few, or let mailassist propose some from your mail.")
            notice(
                "folder",
                tr("No folders to suggest yet"),
                text,
                tr("Propose Folders"),
                commands.propose.trigger,
            )

    def _accept(self, group: Group) -> None:
        if members := group.ticked:
            self.context.filer.file([member.message.id for member in members], group.folder)
            for member in members:
                member.waiting = False
            place = self.groups.index(group)
            nearest = self.groups[place + 1 :] + self.groups[place::-1]
            self._show(next((each for each in nearest if each.waiting), None))

    def _open(self, message: int) -> None:
        self._coming_back = True
        self.context.show_message.emit(message)
