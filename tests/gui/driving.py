"""Works the window as a user does, through key and mouse events."""

from time import sleep
from warnings import catch_warnings

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QDragEnterEvent, QDragMoveEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QLabel

from mailassist.store.mail import summaries

PATIENCE_MS = 60_000  # a first run compiles kernels


class Driver:
    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.session = qtbot, window, window.session
        self.mail = window.screens.mail
        self.list, self.pane, self.tree = self.mail.list, self.mail.pane, window.screens.sidebar.tree
        self.failures = []
        self.session.failed.connect(self.failures.append)
        window.resize(1280, 720)
        window.show()
        self.settle()

    def close(self):
        if self.window:
            for dialog in self._dialogs():
                dialog.reject()
            self.window.close()
            self.window.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            self.window = None

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def settle(self):
        """Waits until no quick job is left. Long ones may still be running."""
        session, calm = self.session, 0
        for _ in range(PATIENCE_MS):
            QApplication.processEvents()
            calm = 0 if any(not job.lane.long for job in session.runner.jobs) else calm + 1
            if calm == 3:
                break
            sleep(0 if calm else 0.001)
        assert calm == 3
        front = self.dialog or self.window
        if not QApplication.activePopupWidget() and not front.isActiveWindow():
            front.activateWindow()
            self.until(front.isActiveWindow)

    def finish_jobs(self):
        self.until(lambda: not self.session.runner.busy)
        self.settle()

    def press(self, *keys):
        for key in keys:
            QTest.keySequence((self.dialog or self.window).windowHandle(), QKeySequence(key))
            self.settle()

    def type(self, text):
        QTest.keyClicks(QApplication.focusWidget(), text)
        self.settle()

    def click(self, widget, point=None, modifier=Qt.KeyboardModifier.NoModifier):
        assert widget.isVisible()
        QTest.mouseClick(widget, Qt.MouseButton.LeftButton, modifier, point or widget.rect().center())
        self.settle()

    def click_row(self, view, row, modifier=Qt.KeyboardModifier.NoModifier):
        view.scrollTo(index := view.model().index(row, 0))
        self.click(view.viewport(), view.visualRect(index).center(), modifier)

    def click_button(self, text):
        buttons = (self.dialog or self.window).findChildren(QAbstractButton)
        self.click(next(b for b in buttons if b.isVisible() and text in (b.text(), b.accessibleName())))

    def choose(self, widget, point, *texts):
        """From the context menu at this point, and then from its submenus."""
        event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, widget.mapToGlobal(point))
        QApplication.sendEvent(widget, event)
        for text in texts:
            menu = QApplication.activePopupWidget()
            action = next(action for action in menu.actions() if action.iconText().startswith(text))
            menu.setActiveAction(action)
            if not action.menu():
                QTest.keyClick(menu, Qt.Key.Key_Return)
        self.settle()

    def folder_point(self, path):
        self.tree.scrollToItem(item := self.tree.items[self.folder(path).id])
        return self.tree.visualItemRect(item).center()

    def drop(self, widget, point, data):
        """Returns the drop event. A real drag needs a display: see test_real_display.py."""
        held = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
        with catch_warnings(action="ignore", category=DeprecationWarning):  # Qt 6.8 has no other form
            for kind in (QDragEnterEvent, QDragMoveEvent):
                QApplication.sendEvent(widget, kind(point, actions, data, *held))
        QApplication.sendEvent(widget, event := QDropEvent(QPointF(point), actions, data, *held))
        return event

    def begin_drag(self, row):
        start = self.list.visualRect(self.list.model().index(row, 0)).center()
        QTest.mousePress(self.list.viewport(), Qt.MouseButton.LeftButton, pos=start)
        self.settle()
        QTest.mouseMove(self.list.viewport(), start - QPoint(40, 0))
        QTest.mouseRelease(self.list.viewport(), Qt.MouseButton.LeftButton, pos=start)
        self.settle()

    def folder(self, path):
        return next(folder for folder in self.session.folders.values() if folder.path == path)

    def paths_of(self, message):
        return sorted(map(self.session.path, summaries(self.session.library, [message])[0].folders))

    def subjects(self):
        return [message.subject for message in summaries(self.session.library, self.ids)]

    def texts(self):
        """Every label that can be seen in the front window."""
        labels = (self.dialog or self.window).findChildren(QLabel)
        return "\n".join(label.text() for label in labels if label.isVisible())

    @property
    def ids(self):
        return self.list.messages.ids.tolist()

    @property
    def current(self):
        return self.list.current.id

    @property
    def offered(self):
        return [card.path for card in self.mail.suggestions.cards if card.choice]

    @property
    def notice(self):
        return self.window.toast.text.text() if self.window.toast.isVisible() else ""

    @property
    def page(self):
        return self.window.screens.stack.currentWidget()

    @property
    def dialog(self):
        return QApplication.activeModalWidget()

    def _dialogs(self):
        return [dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()]
