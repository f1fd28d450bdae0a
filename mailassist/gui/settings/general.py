"""The theme, where the library is, and deleting it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QRadioButton, QWidget

from mailassist.gui.dialogs.asking import confirm
from mailassist.gui.failures import LOG_NAME
from mailassist.gui.look import theme
from mailassist.gui.look.widgets import Button, column, label, row
from mailassist.gui.session import Session
from mailassist.gui.text import tr
from mailassist.gui.upkeep import LIBRARY_LANE
from mailassist.gui.work import tasks

THEME = "window.theme"


class GeneralPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        names = {"system": tr("Follow the system"), "light": tr("Light"), "dark": tr("Dark")}
        chosen = session.library.setting(THEME, "system")
        self.themes = {choice: QRadioButton(name) for choice, name in names.items()}
        for choice, button in self.themes.items():
            button.setChecked(choice == chosen)
            button.clicked.connect(self._set_theme)
        place = label(str(session.library.folder), wrap=True)
        place.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.erase = Button(tr("Delete All Local Data…"), self._confirm_erasing, "danger")
        privacy = tr("Your mail, filings and trained models are kept in this folder, and nowhere else.")
        self.setLayout(
            column(
                label(tr("Appearance"), "heading"),
                row(*self.themes.values(), None, spacing=22),
                22,
                label(tr("Your data"), "heading"),
                label(privacy, "muted", wrap=True),
                place,
                6,
                row(self.erase, None),
                None,
            )
        )

    def _set_theme(self) -> None:
        choice = next(choice for choice, button in self.themes.items() if button.isChecked())
        theme.apply(choice)
        self._session.remember(THEME, choice)

    def _confirm_erasing(self) -> None:
        text = tr(
            "This deletes every account’s mail, filings, tags, saved passwords and trained models from this "
            "computer, and cannot be undone. Imported files and mail on servers are left alone.\n\n"
            "Filings of imported mail exist only here, so export first to keep them."
        )
        confirm(self, tr("Delete all local data?"), text, tr("Delete Everything"), self._erase)

    def _erase(self) -> None:
        session = self._session

        def finish(_: None) -> None:
            (session.library.folder / LOG_NAME).unlink(missing_ok=True)
            session.notify(tr("All local data was deleted"))

        session.prepare_removal(list(session.accounts))
        session.jobs.start(
            tr("Deleting"), tasks.erase_everything, then=finish, lane=LIBRARY_LANE, can_cancel=False
        )
        self.window().close()
