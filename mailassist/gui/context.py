"""What a screen is given, and how it sends the user to another."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMainWindow

from mailassist.gui.advice import Advice
from mailassist.gui.commands import Commands
from mailassist.gui.filer import Filer
from mailassist.gui.session import Session
from mailassist.gui.upkeep import Upkeep


class Context(QObject):
    show_folder = Signal(object)
    show_search = Signal(str)
    show_message = Signal(object)
    show_person = Signal(str)  # an address
    folder_menu_wanted = Signal(object, object, object)  # a Folder, its menu, and a list to add actions to

    def __init__(self, session: Session, window: QMainWindow) -> None:
        super().__init__(window)
        self.session = session
        self.commands = Commands(window)
        self.filer = Filer(session)
        self.advice = Advice(session, self.filer)
        self.upkeep = Upkeep(session)
