"""Sorts the inbox into groups, by where its mail would go or by sender, and shows them as a list to tick."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from enum import IntEnum
from statistics import fmean

from PySide6.QtCore import QAbstractListModel, QObject, QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QListView, QWidget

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
from mailassist.gui.look.widgets import tip
from mailassist.gui.mailbox.message_list import draw_marks, marks_of, sender_of, subject_of
from mailassist.gui.session import Session
from mailassist.gui.text import action_name, confidence, messages, short_date, sureness, tr
from mailassist.records import Action, Summary, Verdict

Destination = int | Action  # a folder, or an action other than filing

_GAP_ABOVE_GROUP = 8
_TICK_COLUMN = 48
_WIDE_ROW = 760  # A row this wide has room for the date.


@dataclass(eq=False)
class Candidate:
    message: Summary
    verdict: Verdict
    mailing_list: str = ""
    own_tick: bool | None = None  # This is None until the user ticks or unticks it.
    waiting: bool = True  # It has not been dealt with.

    @property
    def destination(self) -> Destination:
        if self.verdict.action is not Action.FILE:
            return self.verdict.action
        return self.verdict.suggestions[0].folder if self.verdict.suggestions else Action.KEEP

    @property
    def sure(self) -> bool:
        return self.verdict.action is Action.FILE and any(each.sure for each in self.verdict.suggestions[:1])

    @property
    def protected(self) -> bool:
        """Says whether it is flagged or kept. Nothing that acts on many messages then takes it along."""
        return bool(self.message.flagged or self.message.kept)

    @property
    def ticked(self) -> bool:
        return not self.protected and (self.sure if self.own_tick is None else self.own_tick)

    @property
    def has_advice(self) -> bool:
        """Says whether the model had any choice. Without folders it can only say to keep."""
        return bool(self.verdict.suggestions) or self.destination is not Action.KEEP

    @property
    def share(self) -> str:
        if not self.has_advice or (self.protected and self.destination is Action.KEEP):
            return ""
        if isinstance(self.destination, Action):
            return confidence(self.verdict.confidence)
        return sureness(self.verdict.suggestions[0])


class GroupKind(IntEnum):
    """The kinds of group, in the order that they are shown."""

    SURE = 1
    ARCHIVE = 2
    TRASH = 3
    DOUBTFUL = 4
    KEEP = 5
    SENDER = 6
    OTHER_SENDERS = 7
    KEPT = 8


@dataclass(eq=False)
class ReviewGroup:
    kind: GroupKind
    account: int
    name: int | str  # a folder, a list, an address or nothing
    members: list[Candidate]

    @property
    def sure(self) -> bool:
        return self.kind is GroupKind.SURE

    @property
    def folder(self) -> int | None:
        return self.name if isinstance(self.name, int) else None

    @property
    def waiting(self) -> list[Candidate]:
        return [member for member in self.members if member.waiting]

    @property
    def ticked(self) -> list[Candidate]:
        return [member for member in self.waiting if member.ticked]

    @property
    def chosen(self) -> list[Candidate]:
        """Gives what a command on the heading acts on: the whole group, until the user changes a tick."""
        if any(member.own_tick is not None for member in self.waiting):
            return self.ticked
        return [member for member in self.waiting if not member.protected]


Row = tuple[ReviewGroup, Candidate | None]  # A heading has no candidate.


def grouped(candidates: list[Candidate], by_sender: bool) -> list[ReviewGroup]:
    """Puts the surest first, within each group and among them, or the senders with the most mail."""
    sent = Counter((each.message.account, _source(each)) for each in candidates if each.waiting)

    def group_of(each: Candidate) -> tuple[GroupKind, int | str]:
        if each.message.kept and each.waiting:
            return GroupKind.KEPT, ""
        if by_sender:
            has_company = sent[each.message.account, _source(each)] > 1
            return (GroupKind.SENDER, _source(each)) if has_company else (GroupKind.OTHER_SENDERS, "")
        if isinstance(to := each.destination, Action):
            return {Action.ARCHIVE: GroupKind.ARCHIVE, Action.TRASH: GroupKind.TRASH}.get(
                to, GroupKind.KEEP
            ), ""
        return GroupKind.SURE if each.sure else GroupKind.DOUBTFUL, to

    members = defaultdict(list)
    for each in sorted(candidates, key=lambda each: -each.verdict.confidence):
        kind, name = group_of(each)
        members[kind, each.message.account, name].append(each)
    return sorted((ReviewGroup(*key, each) for key, each in members.items()), key=_standing)


def _source(candidate: Candidate) -> str:
    return candidate.mailing_list or candidate.message.sender


def _standing(group: ReviewGroup) -> tuple[GroupKind, int, int]:
    """Of groups that show the same confidence, the larger comes first."""
    share = fmean(each.verdict.confidence for each in group.members) if group.folder else 0
    return group.kind, -min(int(share * 100), 99), -len(group.members)


class ReviewModel(QAbstractListModel):
    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.rows: list[Row] = []

    def set_rows(self, rows: list[Row]) -> None:
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def title(self, group: ReviewGroup) -> tuple[str, str]:
        """Gives a heading's icon and text."""
        if group.folder:
            return "folder", self._session.path(group.folder).replace("/", " / ")
        if group.kind is GroupKind.SENDER:
            first = group.members[0].message
            is_one = all(each.message.sender == first.sender for each in group.members)
            return ("mail", sender_of(first)) if is_one else ("people", str(group.name))
        return {
            GroupKind.ARCHIVE: ("archive", tr("Archive")),
            GroupKind.TRASH: ("trash", tr("Trash")),
            GroupKind.KEEP: ("inbox", tr("Leave in the inbox")),
            GroupKind.OTHER_SENDERS: ("people", tr("Everyone else")),
            GroupKind.KEPT: ("keep", tr("Kept by you")),
        }[group.kind]

    def describe(self, group: ReviewGroup) -> str:
        count, accounts = messages(len(group.waiting)), self._session.accounts
        if len(accounts) > 1 and group.account in accounts:
            return tr("{messages} in {account}", messages=count, account=accounts[group.account].name)
        return count

    def name_of(self, to: Destination) -> str:
        return action_name(to) if isinstance(to, Action) else self._session.path(to).rpartition("/")[2]

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if role not in _ROLES:
            return None
        group, member = self.rows[index.row()]
        if role == Qt.ItemDataRole.CheckStateRole:
            return _tick_state(group, member)
        if role == Qt.ItemDataRole.ToolTipRole:
            return member and tip(f"{member.verdict.reason}\n\n{member.message.preview}")
        if member:
            message, to = member.message, self.name_of(member.destination)
            return ", ".join([sender_of(message), subject_of(message), *marks_of(message), to, member.share])
        doubt = [tr("not sure")] * (group.kind is GroupKind.DOUBTFUL)
        return ", ".join([self.title(group)[1], self.describe(group), *doubt])


_ROLES = (Qt.ItemDataRole.CheckStateRole, Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleTextRole)


def _tick_state(group: ReviewGroup, member: Candidate | None) -> Qt.CheckState:
    ticks = {each.ticked for each in ([member] if member else group.waiting) if not each.protected}
    if len(ticks) > 1:
        return Qt.CheckState.PartiallyChecked
    return Qt.CheckState.Checked if True in ticks else Qt.CheckState.Unchecked


def _button_area(heading: QRect) -> QRect:
    width = 6 * line_height()
    return QRect(heading.right() - width - 5, heading.top() + 5, width, heading.height() - 10)


def _caption(ticked: list[Candidate]) -> str:
    actions = {to if isinstance(to := each.destination, Action) else Action.FILE for each in ticked}
    if len(actions) == 1:
        return tr("{action} {n:,}", action=action_name(actions.pop()), n=len(ticked))
    return tr("Accept {n:,}", n=len(ticked)) if ticked else tr("Tick All")


class ReviewPainter(RowPainter):
    inset = (10, 0)

    def __init__(self, model: ReviewModel, view: QWidget) -> None:
        super().__init__(view)
        self._model = model

    def height(self, index: Index) -> int:
        return line_height() + (11 if self._model.rows[index.row()][1] else 20 + _GAP_ABOVE_GROUP)

    def frame(self, row: QRect, index: Index) -> QRect:
        gap = 0 if self._model.rows[index.row()][1] else _GAP_ABOVE_GROUP
        return super().frame(row, index).adjusted(0, gap, 0, 0)

    def draw(self, painter: QPainter, area: QRect, index: Index, selected: bool) -> None:
        group, member = self._model.rows[index.row()]
        if member:
            self._draw_member(painter, area.adjusted(38, 0, -10, 0), group, member)
        else:
            self._draw_heading(painter, area, group, selected)
        if member and member.protected:
            icon, tone = ("flagged", "danger") if member.message.flagged else ("keep", "accent")
            draw_icon(painter, icon, tone, area.left() + 12, area)
        elif group.kind is not GroupKind.KEPT:
            draw_tick_box(painter, area.left() + 12, area, _tick_state(group, member))

    def _draw_heading(self, painter: QPainter, area: QRect, group: ReviewGroup, selected: bool) -> None:
        if not selected:
            draw_box(painter, area, "side", "line", 7)
        button, ticked = _button_area(area), group.ticked
        if group.kind is not GroupKind.KEPT:
            fill, tone = ("fill", "on_fill") if selected else ("soft", "accent")
            draw_box(painter, button, fill if ticked else None, None if ticked else "edge", 6)
            draw_text(painter, button, _caption(ticked), tone if ticked else "muted", strong(0.92), CENTRE)
        icon, title = self._model.title(group)
        draw_icon(painter, icon, "accent", area.left() + 38, area)
        area = area.adjusted(62, 0, -button.width() - 14, 0)
        if group.kind is GroupKind.DOUBTFUL:
            area.adjust(
                0, 0, -8 - draw_pill(painter, area, "unsure", tr("Not sure"), "", "warn", "warn_soft"), 0
            )
        area.adjust(draw_text(painter, area, title, face=strong()) + 10, 0, 0, 0)
        if area.width() > 5 * line_height():
            draw_text(painter, area, self._model.describe(group), "muted", font(0.92))

    def _draw_member(self, painter: QPainter, area: QRect, group: ReviewGroup, member: Candidate) -> None:
        message, unit, is_wide = member.message, line_height(), area.width() > _WIDE_ROW

        def take(units: int) -> QRect:
            area.adjust(0, 0, -units * unit, 0)
            return QRect(area.right() + 8, area.top(), units * unit - 8, area.height())

        share = "" if group.kind is GroupKind.KEPT else member.share
        draw_text(painter, take(3), share, "good" if member.sure else "muted", font(0.9), RIGHT)
        if group.kind in (GroupKind.SENDER, GroupKind.OTHER_SENDERS) and member.has_advice:
            to = self._model.name_of(member.destination)
            draw_text(painter, take(6), to, "good" if member.sure else "muted", font(0.9), RIGHT)
        if is_wide:
            draw_text(painter, take(6), short_date(message.date), "muted", font(0.9), RIGHT)
        face, width = strong() if message.unread else font(), min(area.width() * 3 // 10, 11 * unit)
        draw_text(
            painter, QRect(area.left(), area.top(), width, area.height()), sender_of(message), face=face
        )
        area.adjust(width + 10, 0, 0, 0)
        draw_marks(painter, area, message._replace(flagged=False))
        area.adjust(draw_text(painter, area, subject_of(message), face=face) + 10, 0, 0, 0)
        if area.width() > 4 * unit:
            draw_text(painter, area, message.preview, "muted", font(0.94))


class ReviewList(QListView):
    accepted = Signal(object)  # a ReviewGroup
    opened = Signal(object)  # a message's id
    moved = Signal()  # the cursor, or a tick

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.review = ReviewModel(session, self)
        self._painter = ReviewPainter(self.review, self)
        self.setModel(self.review)
        self.setItemDelegate(self._painter)
        self.setAccessibleName(tr("The inbox in groups"))
        self.setMouseTracking(True)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.verticalScrollBar().setSingleStep(20)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    @property
    def current(self) -> Row | None:
        index = self.currentIndex()
        return self.review.rows[index.row()] if index.isValid() else None

    def show_groups(self, groups: list[ReviewGroup], cursor: Row | None = None) -> None:
        """Keeps the cursor on its row or, if that has gone, puts it on the next that is left."""
        old, place = self.review.rows, max(self.currentIndex().row(), 0)
        rows: list[Row] = [
            (group, member) for group in groups if group.waiting for member in (None, *group.waiting)
        ]
        if rows != old:
            places, scrolled = {row: at for at, row in enumerate(rows)}, self.verticalScrollBar().value()
            wanted = [cursor, *old[place:], *old[:place][::-1]]
            self.review.set_rows(rows)
            self.doItemsLayout()
            self.verticalScrollBar().setValue(scrolled)
            self.setCurrentIndex(self.review.index(next((places[row] for row in wanted if row in places), 0)))
        self.viewport().update()
        self.moved.emit()

    def step(self, by: int) -> None:
        last = len(self.review.rows) - 1
        self.setCurrentIndex(self.review.index(min(max(self.currentIndex().row() + by, 0), last)))

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self.moved.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, place = event.key(), self.currentIndex().row()
        if not self.current:
            return
        group, member = self.current
        if key == Qt.Key.Key_Space:
            self._toggle(place)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if not event.isAutoRepeat():
                self.accepted.emit(group)
        elif key == Qt.Key.Key_O:
            self.opened.emit((member or group.waiting[0]).message.id)
        elif key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            step = 1 if key == Qt.Key.Key_Right else -1
            beyond = range(place + step, len(self.review.rows) if step > 0 else -1, step)
            self.step(next((at - place for at in beyond if self.review.rows[at][1] is None), 0))
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if not (index := self.indexAt(point)).isValid():
            return
        group, member = self.review.rows[index.row()]
        on_button = member is None and _button_area(
            self._painter.frame(self.visualRect(index), index)
        ).contains(point)
        self.setCurrentIndex(index)
        if event.button() != Qt.MouseButton.LeftButton:
            return
        if on_button and group.ticked:
            self.accepted.emit(group)
        elif on_button or point.x() < _TICK_COLUMN:
            self._toggle(index.row())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Never accepts, since the next group's button has just moved under the pointer."""
        index = self.indexAt(event.position().toPoint())
        if index.isValid() and event.position().x() < _TICK_COLUMN:
            self._toggle(index.row())
        elif index == self.currentIndex() and self.current and (member := self.current[1]):
            self.opened.emit(member.message.id)

    def _toggle(self, row: int) -> None:
        group, member = self.review.rows[row]
        ticked = _tick_state(group, member) != Qt.CheckState.Checked
        for each in [member] if member else group.waiting:
            if not each.protected:
                each.own_tick = ticked
        self.review.dataChanged.emit(self.review.index(row), self.review.index(row))
        self.viewport().update()
        self.moved.emit()
