"""A message exactly as it arrived."""

from PySide6.QtWidgets import QWidget

from mailassist.gui.dialogs.asking import Dialog, fixed_text
from mailassist.gui.session import Session
from mailassist.gui.text import tr
from mailassist.gui.work.opening import source_of


def show_source(parent: QWidget, session: Session, message: int) -> None:
    def show(source: str) -> None:
        dialog = Dialog(parent, tr("Message source"))
        view = fixed_text(source, tr("Message source"))
        dialog.add_buttons(tr("Close"), can_cancel=False)
        dialog.lay_out(view)
        dialog.resize(820, 580)
        dialog.open()

    session.viewer.ask(source_of, message, then=show, key="source")
