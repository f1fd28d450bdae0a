"""The sheet of keys, made from the menus so that it cannot fall behind them."""

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QVBoxLayout, QWidget

from mailassist.gui.commands import Commands
from mailassist.gui.dialogs.asking import Dialog
from mailassist.gui.look.theme import font
from mailassist.gui.look.widgets import column, label, row
from mailassist.gui.text import tr


def show_shortcuts(parent: QWidget, commands: Commands) -> None:
    in_list = [
        (tr("Scroll the Message"), tr("Space")),
        (tr("Select More"), tr("Shift+↑ ↓")),
        (tr("Leave a Search"), tr("Esc")),
    ]
    in_review = [
        (tr("Tick or Untick"), tr("Space")),
        (tr("File the Group"), tr("Enter")),
        (tr("Open the Message"), "O"),
    ]
    columns = (
        column(_menu(commands.message_menu), _section(tr("In Review"), in_review), None, spacing=16),
        column(
            _menu(commands.go_menu),
            _section(tr("In the List"), in_list),
            _menu(commands.help_menu),
            None,
            spacing=16,
        ),
        column(*map(_menu, (commands.edit_menu, commands.folder_menu, commands.file_menu)), None, spacing=16),
    )
    dialog = Dialog(parent, tr("Keyboard shortcuts"), 820)
    dialog.add_buttons(tr("Close"), can_cancel=False)
    dialog.lay_out(4, row(*columns, spacing=36))
    dialog.open()


def _menu(menu: QMenu) -> QVBoxLayout:
    keys = [
        (each.iconText(), each.shortcut().toString(QKeySequence.SequenceFormat.NativeText))
        for each in menu.actions()
    ]
    return _section(menu.menuAction().iconText(), [(name, key) for name, key in keys if key])


def _section(title: str, keys: list[tuple[str, str]]) -> QVBoxLayout:
    section = column(label(title, "caption"), spacing=5)
    for name, key in keys:
        cap = label(key, "key")
        cap.setFont(font(0.9))
        section.addLayout(row(label(name), None, cap))
    return section
