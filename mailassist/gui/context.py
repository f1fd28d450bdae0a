"""What a screen is given, and how it sends the user to another."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMainWindow

from mailassist.gui.advice import Advice
from mailassist.gui.commands import Commands
from mailassist.gui.filer import Filer
from mailassist.gui.session import Session, Upkeep
from mailassist.gui.watchers import Watchers


class Context(QObject):
    show_folder = Signal(object)
    show_search = Signal(str)
    show_message = Signal(object)
    show_person = Signal(str)  # an address
    show_automatic = Signal(object)  # the setting of this folder
    edit_account = Signal(object)  # an Account

    def __init__(self, session: Session, window: QMainWindow) -> None:
        super().__init__(window)
        self.session = session
        self.commands = Commands(window)
        self.filer = Filer(session)
        self.advice = Advice(session, self.filer)
        self.upkeep = Upkeep(session)
        self.watchers = Watchers(session, window)
