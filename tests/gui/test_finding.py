import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from mailassist.gui.look.painting import initials
from mailassist.gui.runner import REPORT
from mailassist.services.search import Searcher
from mailassist.services.similar import similar_messages
from mailassist.services.tags import tag_counts
from mailassist.store.library import Library
from tests.mailboxes import add_mail, filed_by_topic


def test_search_follows_the_typing_and_its_keys_file_nothing(app, sample):
    inbox = app.ids
    app.press("/")
    app.type("pergo")
    assert app.ids == Searcher(sample).search("pergola").tolist() != []
    app.type(' 123 "(* AND')
    assert "No message matches" in app.texts()
    app.type('" after:soon')
    assert "is not a date" in app.texts()
    assert app.dialog is None
    app.press("Esc")
    assert app.ids == inbox


def test_a_result_is_filed_and_stays_listed(app):
    app.press("/")
    app.type("folder:inbox")
    app.press("Ctrl+A")
    app.type("pergola")
    app.press("Return", "M")
    first, second = app.ids[:2]
    app.type("travel")
    app.press("Return")
    assert (app.paths_of(first), app.ids[0], app.current) == (["Travel"], first, second)


def test_similar_messages(app, sample):
    message = app.current
    app.press("L")
    assert app.ids == similar_messages(sample, message) != []


def test_the_tag_browser_counts_and_filters(app, sample):
    largest = tag_counts(sample)[0]
    app.press("Ctrl+3")
    assert (app.page.list.entries[0].text, app.page.list.entries[0].tail) == (
        largest.name,
        str(largest.messages),
    )
    app.click_row(app.page.list, 0)
    assert len(app.ids) == largest.messages


def test_a_senders_profile_and_the_map(app):
    sender = app.list.current.sender
    app.press("P")
    profile, people = app.page.profile, app.page.map
    assert profile.address == sender
    assert profile.similar.entries and profile.words.items and profile.folders.entries
    app.finish_jobs()
    point = next(point for point in people.points if point.person.address != sender)
    before = people.place_of(point)
    none = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(people, QWheelEvent(before, QPointF(), QPoint(), QPoint(0, 480), *none))
    assert people.zoom > 2
    assert (people.place_of(point) - before).manhattanLength() < 1
    app.click(people, before.toPoint())
    assert profile.address == point.person.address


def test_insights_replay_the_users_filing(app):
    app.press("Ctrl+5")
    app.finish_jobs()
    page = app.page
    assert page.first.number.text().endswith("%") and "Last trained" in app.texts()
    assert sum(period.messages for period in page.plot.periods) == int(page.first.detail.text().split()[1])
    folder = page.by_folder.entries[0].value
    app.click_row(page.by_folder, 0)
    assert app.mail.column.folder == folder


def test_proposed_folders_are_renamed_dismissed_accepted_and_undone(open_window, tmp_path):
    with Library(tmp_path / "unsorted") as library:
        add_mail(library, {"Inbox": [each for mail in filed_by_topic(40).values() for each in mail]})
        app = open_window(library)
    assert "No folder to suggest yet" in app.texts()
    app.click_button("Propose Folders")
    app.until(lambda: app.page.list.entries)
    proposed = app.page.list
    dismissed, kept, *others = (entry.value for entry in proposed.entries)
    app.click_button("Dismiss")
    assert len(app.page.preview.entries) == len(kept.messages)
    app.click_button("Rename…")
    app.type("Mine")
    app.press("Return")
    app.click_button("Create and File")
    assert {path for each in kept.messages for path in app.paths_of(each)} == {"Mine"}
    assert app.paths_of(dismissed.messages[0]) == ["Inbox"]
    assert len(proposed.entries) == len(others)
    app.press("Ctrl+Z")
    assert (app.paths_of(kept.messages[0]), len(proposed.entries)) == (["Inbox"], len(others) + 1)


def test_proposals_are_read_unticked_merged_and_accepted_with_a_count(open_window, tmp_path):
    with Library(tmp_path / "unsorted") as library:
        add_mail(library, {"Inbox": [each for mail in filed_by_topic(40).values() for each in mail]})
        app = open_window(library)
    app.click_button("Propose Folders")
    app.until(lambda: app.page.list.entries)
    page, usual = app.page, len(app.page.list.entries)
    app.click_button("Fewer")
    app.until(lambda: 0 < len(page.list.entries) < usual)
    app.click_button("More")
    app.until(lambda: len(page.list.entries) == usual)
    first, second, *_ = (entry.value for entry in page.list.entries)
    total = sum(len(entry.value.messages) for entry in page.list.entries)

    app.click_row(page.preview, 1)
    app.until(
        lambda: page.body.toPlainText()[:30] in page.preview.entries[1].detail and page.body.toPlainText()
    )
    app.press("Space")
    app.click(page.preview.viewport(), QPoint(18, 12))
    assert [entry.icon for entry in page.preview.entries[:3]] == ["unticked", "unticked", "ticked"]

    app.click_button("Merge Into…")
    menu = QApplication.activePopupWidget()
    menu.setActiveAction(menu.actions()[0])
    QTest.keyClick(menu, Qt.Key.Key_Return)
    assert (len(page.list.entries), page.list.value.name) == (usual - 1, second.name)
    app.click_button(f"Accept All: Move {total - 2} Messages")
    assert app.folder(second.name).size == len(first.messages) + len(second.messages) - 2
    assert [app.paths_of(each) for each in first.messages[:2]] == [["Inbox"]] * 2
    assert not page.list.entries


def test_leaving_insights_and_coming_back_does_not_start_over(app):
    app.press("Ctrl+5")
    measuring = app.session.runner.in_lane(REPORT)
    app.session.runner.set_paused(measuring[0], True)
    app.press("Ctrl+6", "Ctrl+5")
    assert app.session.runner.in_lane(REPORT) == measuring


def test_insights_never_show_one_accounts_figures_under_anothers_name(open_window, sample):
    add_mail(sample, filed_by_topic(2), "Small")
    app = open_window(sample)
    app.press("Ctrl+5")
    app.finish_jobs()
    figures = app.texts()
    app.page.accounts.setFocus()
    app.press("Down", "Up")
    app.finish_jobs()
    assert app.texts() == figures and "First suggestion right" in figures


@pytest.mark.parametrize("name", ["", "ada.king", "ada.king@example.org", "Ada B. King"])
def test_a_person_has_the_same_initials_in_every_list(name):
    assert initials(name, "ada.king@example.org") == "AK"
