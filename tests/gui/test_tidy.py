import pytest

from tests.mailboxes import add_mail, mail

STATEMENT = "Your April statement is ready"


def offers(app):
    return [entry.text for entry in app.page.section.list.entries]


def paths(app):
    return {folder.path: folder.size for folder in app.session.folders.values()}


def open_tidy(app):
    app.press("Ctrl+9")
    app.finish_jobs()
    return app


@pytest.fixture
def tidy(app):
    return open_tidy(app)


def go_to(app, text):
    app.press(*"J" * offers(app).index(text))
    return app.page.section.list.value


def test_misfiled_mail_is_shown_moved_and_brought_back_by_undo(tidy):
    message = go_to(tidy, STATEMENT).message.id
    assert tidy.page.misfiled.preview.opened.id == message
    tidy.press("Return")
    assert tidy.paths_of(message) == ["Money/Bank"] and STATEMENT not in offers(tidy)
    tidy.press("Ctrl+Z")
    assert tidy.paths_of(message) == ["Home/School"]
    go_to_start = "K" * len(offers(tidy))
    tidy.press(*go_to_start)
    go_to(tidy, STATEMENT)
    tidy.press("M")
    tidy.type("receipts")
    tidy.press("Return")
    assert tidy.paths_of(message) == ["Money/Receipts"]


def test_right_where_it_is_outlasts_a_restart(tidy, open_window, sample):
    message = go_to(tidy, STATEMENT).message.id
    others = set(offers(tidy)) - {STATEMENT}
    tidy.press("S")
    assert set(offers(tidy)) == others and tidy.paths_of(message) == ["Home/School"]
    tidy.close()
    again = open_tidy(open_window(sample))
    assert again.page.misfiled.is_ready and STATEMENT not in offers(again)


def test_duplicates_are_merged_either_way_or_kept_apart(tidy):
    before = paths(tidy)
    tidy.press("Right")
    both = ["Newsletter  →  Newsletters", "Shopping  →  Money/Receipts"]
    assert offers(tidy) == both
    tidy.press("Return")
    assert (
        paths(tidy)["Newsletters"] == before["Newsletters"] + before["Newsletter"]
        and offers(tidy) == both[1:]
    )
    tidy.press("M")
    assert "Money/Receipts" not in paths(tidy) and "No folders look like duplicates" in tidy.texts()
    tidy.press("Ctrl+Z", "Ctrl+Z")
    assert paths(tidy) == before and offers(tidy) == both
    tidy.press("S")
    tidy.press("L")
    tidy.finish_jobs()
    assert len(offers(tidy)) == 1 and paths(tidy) == before


def test_an_empty_folder_is_deleted_or_kept_and_either_can_be_taken_back(tidy):
    tidy.press("Left")
    assert offers(tidy) == ["Misc", "Work/Clients/Town Green"]
    tidy.press("Return", "S")
    assert "Misc" not in paths(tidy) and "Work/Clients/Town Green" in paths(tidy) and offers(tidy) == []
    tidy.click_button("Undo")
    tidy.press("Ctrl+Z")
    assert offers(tidy) == ["Misc", "Work/Clients/Town Green"]


def test_the_search_can_be_cancelled_and_tried_again(app):
    app.window.commands.tidy.trigger()
    app.session.runner.cancel_all()
    app.until(lambda: "was stopped" in app.texts())
    app.click_button("Try Again")
    app.finish_jobs()
    assert STATEMENT in offers(app)


def test_with_nothing_to_tidy_the_keys_do_nothing(open_window, library):
    add_mail(library, {"Inbox": [mail()]})
    app = open_tidy(open_window(library))
    before = paths(app)
    for nothing in ("No mail looks misfiled", "No folders look like duplicates", "No folder is empty"):
        assert nothing in app.texts()
        app.press("Return", "S", "M", "Del", "Right")
    assert paths(app) == before and not app.dialog
