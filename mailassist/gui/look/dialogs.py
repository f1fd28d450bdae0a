"""The frame that every dialog shares, and the small questions. None of them blocks its caller."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QDate, Qt
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QDateEdit, QDialog, QDialogButtonBox, QLineEdit, QPlainTextEdit, QWidget

from mailassist.gui.look.widgets import Button, Item, column, label, row
from mailassist.gui.text import tr


class Dialog(QDialog):
    def __init__(self, parent: QWidget | None, title: str, width: int = 440) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(width)
        self.buttons = QDialogButtonBox()

    def add_buttons(self, accept: str, kind: str = "primary", *, can_cancel: bool = True) -> Button:
        """Returns the accepting button. Enter presses it, unless it destroys something."""
        button = Button(accept, self.accept, kind)
        self.buttons.addButton(button, QDialogButtonBox.ButtonRole.AcceptRole)
        default = button
        if can_cancel:
            cancel = Button(tr("Cancel"), self.reject)
            self.buttons.addButton(cancel, QDialogButtonBox.ButtonRole.RejectRole)
            default = cancel if kind == "danger" else button
        default.setDefault(True)
        return button

    def lay_out(self, *items: Item) -> None:
        heading = label(self.windowTitle(), "heading", wrap=True)
        self.setLayout(column(heading, *items, 6, self.buttons, spacing=10, margins=(22, 20, 22, 18)))


def fixed_text(text: str, name: str) -> QPlainTextEdit:
    view = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
    view.setAccessibleName(name)
    view.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
    view.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
    view.setPlainText(text)
    return view


def tell(parent: QWidget | None, title: str, text: str, details: str = "") -> Dialog:
    dialog = Dialog(parent, title, 620 if details else 440)
    dialog.add_buttons(tr("OK"), can_cancel=False)
    explanation = label(text, wrap=True)
    explanation.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    dialog.lay_out(explanation, *([fixed_text(details, tr("Details"))] if details else []))
    dialog.open()
    return dialog


def confirm(
    parent: QWidget | None,
    title: str,
    text: str,
    button: str,
    then: Callable[[], object],
    kind: str = "danger",
) -> Dialog:
    dialog = Dialog(parent, title)
    dialog.add_buttons(button, kind)
    dialog.lay_out(label(text, wrap=True))
    dialog.accepted.connect(then)
    dialog.open()
    return dialog


def ask_text(
    parent: QWidget,
    title: str,
    hint: str,
    button: str,
    then: Callable[[str], object],
    text: str = "",
    problem: Callable[[str], str | None] = lambda _: None,
) -> Dialog:
    """`problem` says what is wrong with a text while it is typed, and the button waits until nothing is."""

    def check() -> None:
        why = problem(typed) if (typed := field.text().strip()) else None
        complaint.setText(why or "")
        complaint.setVisible(bool(why))
        advice.setVisible(not why)
        field.setAccessibleDescription(why or "")
        accept.setEnabled(bool(typed) and not why)

    dialog = Dialog(parent, title)
    field = QLineEdit(text)
    field.setAccessibleName(title)
    accept = dialog.add_buttons(button)
    accept.setEnabled(bool(text))
    advice, complaint = label(hint, "muted", wrap=True), label(kind="danger", wrap=True)
    field.textChanged.connect(check)
    dialog.lay_out(field, advice, complaint)
    complaint.hide()
    dialog.accepted.connect(lambda: then(field.text().strip()))
    dialog.open()
    field.setFocus()
    name_start = text.rfind("/") + 1
    field.setSelection(name_start, len(text) - name_start)
    return dialog


def ask_until(parent: QWidget, then: Callable[[int], object]) -> Dialog:
    """Asks for the day on which kept mail comes back, and gives `then` that day's first second."""
    dialog, today = Dialog(parent, tr("Keep until")), QDate.currentDate()
    field = QDateEdit(today.addDays(1))
    field.setCalendarPopup(True)
    field.setMinimumDate(today.addDays(1))
    field.setDisplayFormat("d MMMM yyyy")
    field.setAccessibleName(tr("The day it comes back"))

    def choose(day: QDate) -> None:
        field.setDate(day)
        dialog.accept()

    days = (
        (tr("&Tomorrow"), today.addDays(1)),
        (tr("Next &Week"), today.addDays(7)),
        (tr("Next &Month"), today.addMonths(1)),
    )
    dialog.add_buttons(tr("Keep"))
    dialog.lay_out(
        label(tr("It stays in the inbox, and is suggested again from that day."), "muted", wrap=True),
        row(*(Button(name, partial(choose, day)) for name, day in days)),
        field,
    )
    dialog.accepted.connect(lambda: then(field.date().startOfDay().toSecsSinceEpoch()))
    dialog.open()
    field.setFocus()
    return dialog
