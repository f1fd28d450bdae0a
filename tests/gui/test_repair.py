import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from mailassist.gui.app import Windows
from mailassist.store.library import DATABASE_NAME, Library
from tests.gui.driving import Driver
from tests.mailboxes import add_mail, mail


@pytest.fixture
def windows(tmp_path, qtbot):
    with Library(tmp_path / "library") as library:
        add_mail(library, {"Inbox": [mail("Sound"), mail("Spoilt")]})
        library.db.execute("UPDATE packed_originals SET packed = x'00' WHERE message = 2")
    made = Windows(library.folder)
    yield made
    made.outcome.reject()
    made.close()


def test_a_damaged_message_leads_to_a_repair(windows, qtbot):
    windows.start()
    app = Driver(qtbot, windows.current)
    button = app.window.screens.mail.pane.placeholder.button
    app.until(lambda: button.isVisible() and "Repair" in button.text())
    button.click()
    QApplication.activeModalWidget().accept()
    qtbot.waitUntil(lambda: windows.outcome is not None, timeout=30_000)
    app = Driver(qtbot, windows.current)
    assert "Saved 1 message. The text of 1 is lost." in app.texts()


def test_a_library_that_does_not_open_is_offered_a_repair(windows, tmp_path):
    with (tmp_path / "library" / DATABASE_NAME).open("r+b") as file:
        file.write(b"X")
    QTimer.singleShot(0, lambda: QApplication.activeModalWidget().accept())
    windows.start()
    assert windows.outcome.windowTitle() == "The library is repaired"
    assert [folder.size for folder in windows.current.session.folders.values()] == [2]
