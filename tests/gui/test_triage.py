"""Every way out of the inbox, from the list and from Review, with verdicts that the tests choose."""

import time

import pytest
from PySide6.QtCore import QDate, Qt
from PySide6.QtGui import QCloseEvent, QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from mailassist.gui.pages.review_list import GroupKind
from mailassist.gui.reading.pane import ReadingPane
from mailassist.gui.session import Upkeep
from mailassist.records import Action, Chooser, Suggestion, Verdict
from mailassist.services.filing import keep
from mailassist.services.flags import mark
from mailassist.store.journal import batch_by_id, last_standing
from mailassist.store.mail import summaries
from mailassist.store.triage import kept_until
from tests.mailboxes import add_mail, folder, mail

# The inbox, newest first: subject, sender, action, folder and its confidence.
INBOX = (
    ("sure 1", "ana", Action.FILE, "Work", 0.99),
    ("sure 2", "ana", Action.FILE, "Work", 0.98),
    ("sure 3", "ben", Action.FILE, "Home", 0.97),
    ("nearly", "ana", Action.FILE, "Home", 0.93),
    ("offer 1", "shop", Action.TRASH, "Work", 0.005),
    ("offer 2", "shop", Action.TRASH, "Work", 0.1),
    ("notice", "bank", Action.ARCHIVE, "Work", 0.1),
    ("letter", "cleo", Action.KEEP, "Home", 0.1),
)


@pytest.fixture
def ids(library, verdicts, monkeypatch):
    monkeypatch.setattr(Upkeep, "look", lambda self: None)  # No test here needs training or tags.
    monkeypatch.setattr(ReadingPane, "_describe", lambda self: None)
    inbox = [mail(subject, sender=f"{sender}@example.org") for subject, sender, *_ in reversed(INBOX)]
    added = add_mail(
        library, {"Inbox": inbox} | {name: [mail()] for name in ("Work", "Home", "Archive", "Trash")}
    )
    by_subject = {each.subject: each.id for each in summaries(library, added)}
    for subject, _, action, path, share in INBOX:
        choice = Suggestion(folder(library, path).id, share, "A folder's reason", share > 0.95)
        own = (share, choice.reason) if action is Action.FILE else (0.8, f"A reason to {action}")
        verdicts[by_subject[subject]] = Verdict(action, *own, [choice])
    return by_subject


@pytest.fixture
def app(open_window, library, ids):
    return open_window(library)


def go_to(app, subject):
    app.click_row(app.list, app.subjects().index(subject))


def chooser(library):
    return batch_by_id(library, last_standing(library)).chooser


def go_to_group(app, kind):
    rows = app.page.list.review.rows
    app.page.list.setCurrentIndex(app.page.list.review.index([group.kind for group, _ in rows].index(kind)))
    app.settle()


@pytest.mark.parametrize(("key", "path"), [("E", "Archive"), ("Del", "Trash"), ("!", "Junk")])
def test_a_key_or_a_button_moves_it_and_undo_takes_it_back(app, ids, key, path):
    app.press(key)
    app.click_button(path)
    assert app.paths_of(ids["sure 1"]) == app.paths_of(ids["sure 2"]) == [path]
    assert app.current == ids["sure 3"]
    app.press("Ctrl+Z", "Ctrl+Z")
    assert app.subjects() == [subject for subject, *_ in INBOX]


def test_the_proposed_action_is_marked_with_its_reason_and_waits_for_a_key(app, ids):
    bar = app.mail.suggestions
    assert not bar.lead.isVisible() and bar.cards[0].width() > 1.5 * bar.cards[1].width()
    for subject, action, path in (("offer 1", "trash", "Trash"), ("notice", "archive", "Archive")):
        go_to(app, subject)
        assert [each for each, button in bar.buttons.items() if button.property("marked")] == [action]
        assert f"A reason to {action}" in app.texts()
        assert bar.lead.width() > 1.5 * bar.cards[0].width()
        assert app.paths_of(ids[subject]) == ["Inbox"]
        app.press("Y")
        assert app.paths_of(ids[subject]) == [path]
    app.press("Y")
    assert summaries(app.session.library, [ids["letter"]])[0].kept


def test_only_a_guess_accepted_for_several_messages_stays_the_models(app, library):
    app.press("1")
    assert chooser(library) is Chooser.USER
    app.press("Shift+Down", "1")
    assert chooser(library) is Chooser.ACCEPTED
    app.press("Shift+Down", "M")
    app.type("home")
    app.press("Return")
    assert chooser(library) is Chooser.USER


def test_kept_mail_sinks_lasts_and_is_undone_in_its_turn(app, ids, open_window, library):
    app.press("E", "S", "E")
    assert (app.subjects()[-1], app.current) == ("sure 2", ids["nearly"])
    app.press("Ctrl+Z", "Ctrl+Z")
    assert app.subjects()[:2] == ["sure 2", "sure 3"] and app.current == ids["sure 2"]
    app.press("Ctrl+Y")
    app.close()
    again = open_window(library)
    assert again.subjects()[-1] == "sure 2"
    again.press("End")
    again.click_button("Unkeep")
    assert again.subjects()[0] == "sure 2"


def test_keep_ends_on_the_chosen_day(app, ids, library):
    app.press("Shift+S")
    app.click_button("Next &Week")
    until = QDate.currentDate().addDays(7).startOfDay().toSecsSinceEpoch()
    assert kept_until(library, app.ids) == {ids["sure 1"]: until}
    keep(library, [ids["sure 1"]], int(time.time()) - 1)
    app.press("Ctrl+1")
    assert app.subjects()[0] == "sure 1"


def test_marks_are_toggled_seen_and_listed_alone(app, ids, library):
    plain = app.list.grab().toImage()
    assert not app.list.current.unread
    app.press("U")
    assert app.list.current.unread and app.list.grab().toImage() != plain
    app.press("J", "F", "Shift+F")
    assert app.subjects() == ["sure 2"] and app.pane.header.flag.isChecked()
    app.press("Shift+U")
    mark(library, [ids["notice"]], unread=True)
    app.until(lambda: app.subjects() == ["sure 1", "notice"])
    app.press("Esc")
    assert len(app.ids) == len(INBOX)
    assert "unread" in app.list.messages.index(0, 0).data(Qt.ItemDataRole.AccessibleTextRole)


def test_reply_goes_to_the_mail_client(app, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url) or True)
    app.press("R")
    assert opened[0].toEncoded().data().startswith(b"mailto:ana@example.org?subject=Re%3A%20sure%201&")


def test_the_message_has_most_of_the_height_and_a_notice_covers_nothing(app):
    app.press("1")
    assert app.window.height() == 720 and app.pane.body.height() >= 0.6 * 720
    assert app.notice and app.window.statusBar().isAncestorOf(app.window.toast)
    assert app.window.screens.sidebar.places.entries[0].text == "Inbox"


def test_file_all_sure_leaves_flagged_and_kept_mail_and_is_one_step(app, ids, library):
    app.press("Ctrl+2")
    assert app.page.all_sure.text() == "File All Sure (3)"
    app.press("Ctrl+Return")
    assert [app.paths_of(ids[f"sure {n}"]) for n in (1, 2, 3)] == [["Work"], ["Work"], ["Home"]]
    assert chooser(library) is Chooser.ACCEPTED
    app.press("Ctrl+Z")
    mark(library, [ids["sure 1"]], flagged=True)
    keep(library, [ids["sure 3"]])
    app.until(lambda: app.page.all_sure.text() == "File All Sure (1)")
    go_to_group(app, GroupKind.SURE)
    app.press("Space", "Space")
    app.click_button("File All Sure (1)")
    assert [app.paths_of(ids[f"sure {n}"]) for n in (1, 2, 3)] == [["Inbox"], ["Work"], ["Inbox"]]


def test_review_never_ticks_trash_or_doubt_and_gives_doubt_no_high_figure(app, ids, library):
    app.press("Ctrl+2")
    doubtful = next(group for group in app.page.groups if group.kind is GroupKind.DOUBTFUL)
    assert (doubtful.ticked, doubtful.members[0].share) == ([], "Likely")
    go_to_group(app, GroupKind.TRASH)
    app.press("Return")
    assert last_standing(library) is None
    app.press("Space", "Return")
    assert app.paths_of(ids["offer 1"]) == app.paths_of(ids["offer 2"]) == ["Trash"]
    assert chooser(library) is Chooser.ACCEPTED


def test_review_sends_a_row_or_a_group_elsewhere_as_the_users_own_choice(app, ids, library):
    app.press("Ctrl+2", "M")
    app.type("home")
    app.press("Return")
    assert app.paths_of(ids["sure 1"]) == app.paths_of(ids["sure 2"]) == ["Home"]
    assert chooser(library) is Chooser.GROUP
    app.press("J")
    assert app.page.preview.opened.id == ids["sure 3"]
    app.press("Del")
    assert (app.paths_of(ids["sure 3"]), chooser(library)) == (["Trash"], Chooser.USER)
    app.press("S")
    assert ids["notice"] not in [each.message.id for group in app.page.groups for each in group.waiting]
    assert summaries(library, [ids["notice"]])[0].kept


def test_review_groups_by_sender_and_a_group_leaves_its_flagged_mail(app, ids, library):
    mark(library, [ids["sure 2"]], flagged=True)
    app.press("Ctrl+2", "B")
    assert [len(group.members) for group in app.page.groups] == [3, 2, 3]
    app.press("E")
    assert [app.paths_of(ids[each]) for each in ("sure 1", "sure 2", "nearly")] == [
        ["Archive"],
        ["Inbox"],
        ["Archive"],
    ]


def test_review_without_folders_goes_by_sender_and_shows_no_figures(app, verdicts):
    verdicts |= dict.fromkeys(verdicts, Verdict(Action.KEEP, 1.0, "No folder fits", []))
    app.press("Ctrl+2")
    assert app.page.groups[0].kind is GroupKind.SENDER and app.page.propose.isVisible()
    assert {each.share for group in app.page.groups for each in group.members} == {""}


def test_a_slow_filing_shows_its_progress_and_cancel_moves_nothing(app, monkeypatch):
    def slowly(items, stage, total, progress):
        for item in items:
            yield item
            for _ in range(6000):
                progress(stage, 1, total)
                time.sleep(0.01)

    monkeypatch.setattr("mailassist.store.journal.reported", slowly)
    app.press("Ctrl+A")
    QTest.keyClick(app.window.windowHandle(), "e")
    app.until(lambda: "Filing: moving" in app.texts())
    app.click_button("Cancel")
    assert (app.notice, len(app.ids)) == ("Stopped. Nothing has moved.", len(INBOX))


def test_a_double_click_on_a_button_moves_one_message(app):
    button = app.mail.suggestions.buttons[Action.TRASH]
    app.click(button)
    QTest.mouseDClick(button, Qt.MouseButton.LeftButton)
    QTest.mouseRelease(button, Qt.MouseButton.LeftButton)
    app.settle()
    assert len(app.ids) == len(INBOX) - 1


@pytest.mark.qt_log_ignore("systemTrayWindowChanged", extend=True)  # The offscreen platform has no tray.
def test_closing_offers_the_tray_only_while_automatic_filing_is_on(app, monkeypatch):
    monkeypatch.setattr("mailassist.gui.window.automatic_folders", lambda *_: {1})
    monkeypatch.setattr(QSystemTrayIcon, "isSystemTrayAvailable", lambda: True)
    QApplication.sendEvent(app.window.windowHandle(), QCloseEvent())
    app.settle()
    app.dialog.accept()
    icon = app.window.tray.icon
    assert icon.isVisible() and not app.window.isVisible()
    icon.activated.emit(QSystemTrayIcon.ActivationReason.Trigger)
    app.settle()
    app.press("E")
    assert app.notice.startswith("Archived") and not icon.isVisible()
    monkeypatch.setattr("mailassist.gui.window.automatic_folders", lambda *_: set())
    QApplication.sendEvent(app.window.windowHandle(), QCloseEvent())
    assert app.dialog is None and not app.window.isVisible()
