"""Lists whose rows are painted by hand, and the panel that puts buttons under one."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from mailassist.gui.look.painting import RIGHT, draw_avatar, draw_box, draw_text, line_height
from mailassist.gui.look.theme import draw_icon, font, strong
from mailassist.gui.look.widgets import Button, Placeholder, column, label, panel, row, tip

Index = QModelIndex | QPersistentModelIndex
TOP = QModelIndex()
_WIDE_ROW = 700  # then a bar reaches nearly to its label


class RowPainter(QStyledItemDelegate):
    """Draws the row's hover, selection and focus. Subclasses draw what is in it."""

    inset = (6, 1)

    def height(self, index: Index) -> int:
        return line_height() + 14

    def frame(self, row: QRect, index: Index) -> QRect:
        across, down = self.inset
        return row.adjusted(across, down, -across, -down)

    def draw(self, painter: QPainter, area: QRect, index: Index, selected: bool) -> None:
        raise NotImplementedError

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(40, self.height(index))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        area, state = self.frame(option.rect, index), option.state
        selected = bool(state & QStyle.StateFlag.State_Selected)
        painter.save()
        fill = "soft" if selected else "hover" if state & QStyle.StateFlag.State_MouseOver else None
        edge = "fill" if state & QStyle.StateFlag.State_HasFocus else None
        if fill or edge:
            draw_box(painter, area, fill, edge, 7)
        self.draw(painter, area, index, selected)
        painter.restore()


class Entry(NamedTuple):
    value: Any
    text: str
    icon: str = ""  # "avatar" draws the initials of the person whose address is the value
    tail: str = ""
    detail: str = ""  # a second line
    depth: int = 0
    heads_others: bool = False
    share: float | None = None  # drawn as a bar before the tail


class _Entries(QAbstractListModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.entries: list[Entry] = []
        self.widest_tail = 0  # beside a bar, so that the bars line up

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.entries)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role == Qt.ItemDataRole.DisplayRole:
            return self.entries[index.row()].text
        if role in (Qt.ItemDataRole.AccessibleTextRole, Qt.ItemDataRole.ToolTipRole):
            entry = self.entries[index.row()]
            text = ", ".join(filter(None, (entry.text, entry.detail, entry.tail)))
            return text if role == Qt.ItemDataRole.AccessibleTextRole else tip(text if len(text) > 40 else "")
        return None


class _EntryPainter(RowPainter):
    def __init__(self, model: _Entries, view: QWidget) -> None:
        super().__init__(view)
        self._model = model
        self.inset, self.padding = (0, 1), 14

    def height(self, index: Index) -> int:
        return line_height() * (2 if self._model.entries[index.row()].detail else 1) + self.padding

    def draw(self, painter: QPainter, area: QRect, index: Index, selected: bool) -> None:
        entry, row_width = self._model.entries[index.row()], area.width()
        area = area.adjusted(10 + 18 * entry.depth, 0, -10, 0)
        if entry.icon == "avatar":
            side = min(area.height() - 6, 30)
            draw_avatar(
                painter,
                QRect(area.left(), area.center().y() - side // 2 + 1, side, side),
                entry.text,
                entry.value,
            )
            area.adjust(side + 10, 0, 0, 0)
        elif entry.icon:
            draw_icon(painter, entry.icon, "accent" if selected else "muted", area.left(), area)
            area.adjust(26, 0, 0, 0)
        tail = draw_text(painter, area, entry.tail, "muted", font(0.92), RIGHT) + 10 * bool(entry.tail)
        area.adjust(0, 0, -(tail if entry.share is None else max(tail, self._model.widest_tail + 12)), 0)
        if entry.share is not None:
            width = row_width * 3 // 5 if row_width > _WIDE_ROW else row_width // 4
            bar = QRect(area.right() - width, area.center().y() - 2, width, 6)
            draw_box(painter, bar, "line", radius=3)
            if entry.share:
                draw_box(
                    painter, bar.adjusted(0, 0, -round((width - 6) * (1 - entry.share)), 0), "fill", radius=3
                )
            area.setRight(bar.left() - 10)
        if entry.detail:
            draw_text(painter, area.adjusted(0, line_height(), 0, 0), entry.detail, "muted", font(0.92))
            area.adjust(0, 0, 0, -line_height())
        draw_text(painter, area, entry.text, face=strong() if entry.heads_others else font())


class EntryList(QListView):
    """Rows of an icon, a text, and optionally a second line and a note at the right."""

    moved = Signal(object)  # to this value

    def __init__(self, name: str, chosen: Callable[[Any], object] | None = None) -> None:
        """`chosen` is called with a value that is clicked or entered."""
        super().__init__()
        self._model = _Entries(self)
        self.setModel(self._model)
        self._painter = _EntryPainter(self._model, self)
        self.setItemDelegate(self._painter)
        self.setAccessibleName(name)
        self.setMouseTracking(True)
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self._chosen = chosen
        self.clicked.connect(self._choose)

    @property
    def entries(self) -> list[Entry]:
        return self._model.entries

    @property
    def value(self) -> Any:
        index = self.currentIndex()
        return self.entries[index.row()].value if index.isValid() else None

    def set_entries(self, entries: Iterable[Entry]) -> None:
        self._model.beginResetModel()
        self._model.entries = list(entries)
        tails = (entry.tail for entry in self.entries if entry.share is not None)
        self._model.widest_tail = max(map(self.fontMetrics().horizontalAdvance, tails), default=0)
        self._model.endResetModel()

    def replace_entries(
        self, entries: Iterable[Entry], identity: Callable[[Any], object] = lambda it: it
    ) -> None:
        """Keeps the scrolling, and the cursor on the same value or else in the same place."""
        if (entries := list(entries)) == self.entries:
            return
        place, scrolled = self.currentIndex().row(), self.verticalScrollBar().value()
        if place >= 0:
            chosen = identity(self.value)
            place = next((row for row, each in enumerate(entries) if identity(each.value) == chosen), place)
        self.set_entries(entries)
        self.select_row(min(max(place, 0), len(entries) - 1))
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scrolled)

    def step(self, by: int) -> None:
        self.select_row(min(max(self.currentIndex().row() + by, 0), len(self.entries) - 1))

    def set_padding(self, pixels: int) -> None:
        self._painter.padding = pixels

    def fit_height(self) -> None:
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedHeight(len(self.entries) * max(self.sizeHintForRow(0), 0))

    def select(self, value: object) -> None:
        """Selects nothing if the value is not listed."""
        self.select_row(next((row for row, entry in enumerate(self.entries) if entry.value == value), -1))

    def select_row(self, row: int) -> None:
        self.setCurrentIndex(self._model.index(row))

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self.moved.emit(self.value)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._chosen and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._choose()
        else:
            super().keyPressEvent(event)

    def _choose(self) -> None:
        if self._chosen and self.currentIndex().isValid():
            self._chosen(self.value)


class ListPage(QWidget):
    def __init__(self, title: str, explanation: str, empty_icon: str, empty_title: str) -> None:
        super().__init__()
        self.list = EntryList(title)
        self._placeholder = Placeholder(self.list)
        self._when_empty = empty_icon, empty_title
        self._need_a_row: list[Button] = []
        self.note, self.buttons = column(), row(None)
        card = panel(column(self._placeholder, margins=6), "card")
        layout = column(
            label(title, "heading"), label(explanation, "muted", wrap=True), 2, card, self.note, self.buttons
        )
        layout.setStretchFactor(card, 1)
        self.setLayout(layout)

    def add_row_button(self, text: str, act: Callable[[Any], object], kind: str = "") -> Button:
        """Adds a button at the right, which gives `act` the selected row's value."""
        button = Button(text, lambda: act(self.list.value), kind)
        self.buttons.addWidget(button)
        self._need_a_row.append(button)
        return button

    def show_entries(self, entries: Iterable[Entry]) -> None:
        row = self.list.currentIndex().row()
        self.list.set_entries(entries)
        self.list.select_row(max(min(row, len(self.list.entries) - 1), 0))
        for button in self._need_a_row:
            button.setEnabled(bool(self.list.entries))
        if self.list.entries:
            self._placeholder.show_content()
        else:
            self._placeholder.show_notice(*self._when_empty)
