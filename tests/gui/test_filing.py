import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from mailassist.gui.mailbox import listing, page
from mailassist.gui.mailbox.dragging import dragged_messages
from mailassist.services.filing import file_messages
from mailassist.store import folders
from mailassist.store.mail import summaries
from tests.mailboxes import mail


@pytest.mark.parametrize("key", "123")
def test_a_digit_files_in_that_suggestion_and_opens_the_next(app, key):
    first, second = app.ids[:2]
    target = app.offered[int(key) - 1]
    app.press(key)
    assert app.paths_of(first) == [target]
    assert app.current == app.pane.opened.id == second
    assert first not in app.ids
    assert app.notice.endswith(f"in {target}")


def test_a_click_on_a_suggestion_files_and_the_notice_undoes(app):
    message, target = app.current, app.offered[1]
    app.click(app.mail.suggestions.cards[1])
    assert app.paths_of(message) == [target]
    app.click_button("Undo")
    assert app.paths_of(message) == ["Inbox"]
    assert app.current == message


def test_undo_and_redo_go_step_by_step(app):
    first, second = app.ids[:2]
    app.press("1", "1")
    filed = app.paths_of(first), app.paths_of(second)
    app.press("Ctrl+Z")
    assert (app.paths_of(first), app.paths_of(second)) == (filed[0], ["Inbox"])
    app.press("Ctrl+Z", "Ctrl+Z")
    assert app.notice == "There is nothing to undo"
    app.press("Ctrl+Shift+Z", "Ctrl+Y")
    assert (app.paths_of(first), app.paths_of(second)) == filed


def test_a_filing_made_while_closing_is_kept_and_can_be_undone_after_a_restart(app, open_window, sample):
    message, target = app.current, app.offered[0]
    QTest.keyClick(app.window.windowHandle(), "1")
    app.close()
    again = open_window(sample)
    assert again.paths_of(message) == [target]
    again.press("Ctrl+Z")
    assert again.paths_of(message) == ["Inbox"]


def test_the_window_stays_alive_while_another_program_holds_the_library(app, sample):
    first, second = app.ids[:2]
    with sample.transaction():
        QTest.keyClick(app.window.windowHandle(), "1")
        app.until(lambda: app.pane.opened.id == second)
        assert first not in app.ids
    app.settle()
    assert app.paths_of(first) != ["Inbox"]


def test_suggestions_on_screen_stay_until_the_user_asks(app, sample):
    message, shown = app.list.current, app.offered
    other = next(f for f in app.session.folders.values() if f.role is None and f.path not in shown)
    folders.pin(sample, message.sender, other)
    app.until(app.mail.suggestions.renew.isVisible)
    assert app.offered == shown
    assert app.session.path(app.list.messages.top_choice(message).folder) == shown[0]
    app.click_button("Update")
    assert app.offered[0] == other.path


def test_an_update_is_offered_when_the_same_folder_has_become_much_surer(app, sample):
    for _ in app.ids:
        if app.window.context.advice.offer[0].confidence < 0.8:
            break
        app.press("J")
    shown = app.offered
    assert not app.mail.suggestions.renew.isVisible()
    folders.pin(sample, app.list.current.sender, app.folder(shown[0]))
    app.until(app.mail.suggestions.renew.isVisible)
    assert app.offered == shown


def test_mail_filed_elsewhere_does_not_move_the_selection(app, sample):
    app.press("J", "J", "J", "K")
    first, message, shown = app.ids[0], app.current, app.offered
    assert message == app.ids[2]
    file_messages(sample, [(first, app.folder("Travel").id)])
    app.until(lambda: first not in app.ids)
    assert (app.current, app.offered) == (message, shown)


def test_when_the_open_message_is_filed_elsewhere_its_key_files_no_other(app, sample):
    first, *rest = app.ids
    file_messages(sample, [(first, app.folder("Travel").id)])
    app.until(lambda: first not in app.ids)
    app.press("1")
    assert app.ids == rest
    app.press("J")
    assert app.current == rest[0]


def test_a_double_click_on_a_suggestion_files_one_message(app):
    _, *rest = app.ids
    app.click(app.mail.suggestions.cards[0])
    QTest.mouseDClick(app.mail.suggestions.cards[0], Qt.MouseButton.LeftButton)
    QTest.mouseRelease(app.mail.suggestions.cards[0], Qt.MouseButton.LeftButton)
    app.settle()
    assert app.ids == rest


def test_doubt_is_said_in_words(app):
    seen = set()
    for _ in app.ids:
        sure = app.mail.suggestions.cards[0].choice.sure
        assert ("Not sure" in app.texts()) != sure
        assert app.mail.suggestions.cards[0].accessibleDescription()
        seen.add(sure)
        if len(seen) == 2:
            return
        app.press("J")
    pytest.fail("the sample should hold both sure and doubtful mail")


def test_the_picker_matches_parts_of_paths_and_creates(app):
    first, second = app.ids[:2]
    app.press("M")
    app.type("cli roo")
    app.press("Return")
    assert app.paths_of(first) == ["Work/Clients/Library Roof"]
    app.press("M")
    app.type("Home/Boat")
    app.press("Return")
    assert app.paths_of(second) == ["Home/Boat"]


def test_a_thread_is_filed_and_undone_as_one(app_with):
    start = mail("Plans", message_id="<a@x>")
    app, ids = app_with(start, mail("Other"), mail("Re: Plans", references="<a@x>"))
    app.press("T")
    assert "2 messages" in app.dialog.windowTitle()
    app.type("travel")
    app.press("Return")
    assert [app.paths_of(each) for each in ids] == [["Travel"], ["Inbox"], ["Travel"]]
    app.press("Ctrl+Z")
    assert [app.paths_of(each) for each in ids] == [["Inbox"]] * 3


def test_select_all_reaches_rows_that_are_still_being_read(app, monkeypatch):
    everything = app.ids
    monkeypatch.setattr(listing, "_FIRST_ROWS", 5)
    for keys in (("1", Qt.KeyboardModifier.ControlModifier), ("a", Qt.KeyboardModifier.ControlModifier)):
        QTest.keyClick(app.window.windowHandle(), *keys)
    app.settle()
    assert app.list.selected_ids().tolist() == everything
    app.press("1")
    assert app.ids == []
    assert "All filed" in app.texts()
    app.press("Ctrl+Z")
    assert app.ids == everything


def test_dragging_several_onto_the_tree_and_one_onto_the_tray(app, monkeypatch):
    first, second, third = app.ids[:3]
    tray = app.window.screens.sidebar.tray

    def onto_travel(source, text):
        assert text == "2 messages"
        assert [app.session.path(folder) for folder in app.tree.painter.suggested] == app.offered
        app.drop(app.tree.viewport(), app.folder_point("Travel"), dragged_messages())

    monkeypatch.setattr(page, "drag", onto_travel)
    app.click_row(app.list, 2, Qt.KeyboardModifier.ControlModifier)
    app.begin_drag(0)
    assert app.paths_of(first) == app.paths_of(third) == ["Travel"]

    app.click_row(app.list, 0)
    target = app.offered[2]
    monkeypatch.setattr(page, "drag", lambda *_: app.drop(tray, tray.target(2).center(), dragged_messages()))
    app.begin_drag(0)
    assert app.paths_of(second) == [target]
    assert not tray.isVisible()


def test_a_pin_leads_the_suggestions_until_it_is_removed(app):
    shown = app.offered
    app.press("Shift+P")
    app.type("bank")
    app.press("Return")
    assert app.offered[0] == "Money/Bank"
    app.press("Ctrl+,", "Down", "Down")
    app.click_button("Unpin")
    app.click_button("Done")
    assert app.offered == shown


def test_review_files_a_group_without_the_unticked_and_undoes_it_in_one_step(app):
    skipped = app.current
    app.press("S", "Ctrl+2")
    review = app.page
    members = {each.message.id: each for group in review.groups for each in group.members}
    assert sorted(members) == sorted(app.ids)
    assert not members[skipped].ticked
    assert [group.sure for group in review.groups] == sorted((g.sure for g in review.groups), reverse=True)

    group = max(review.groups, key=lambda group: len(group.ticked))
    odd, *rest = (each.message.id for each in group.ticked)
    app.click_row(review.list, review.list.review.rows.index((group, members[odd])))
    app.press("Space", "Return")
    assert app.paths_of(odd) == ["Inbox"]
    assert {each.folders[0] for each in summaries(app.session.library, rest)} == {group.folder}
    app.press("Ctrl+Z")
    assert all(app.paths_of(each) == ["Inbox"] and members[each].waiting for each in rest)


def test_filing_keys_do_nothing_on_another_screen(app):
    before = app.ids
    app.press("Ctrl+6", "1", "Ctrl+1")
    assert app.ids == before


def test_history_undoes_an_earlier_filing(app):
    first, second = app.ids[:2]
    app.press("1", "1", "Ctrl+6", "Down")
    app.click_button("Undo This Filing")
    assert app.paths_of(first) == ["Inbox"] != app.paths_of(second)
    assert ["Undone" in entry.detail for entry in app.page.list.entries] == [False, True]
