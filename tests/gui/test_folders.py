import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from mailassist.gui import folder_tree
from mailassist.gui.folder_picker import matching
from mailassist.gui.mailbox.dragging import dragged_folder
from mailassist.records import Folder, Role


def paths(app):
    return {folder.path: folder.size for folder in app.session.folders.values()}


def point_of(app, path):
    """Finds a heading too, and the account's own row by the empty path."""
    item = app.tree.items[
        next(each.id for each in app.session.folders.values() if not path or each.is_within(path))
    ]
    while app.tree.node(item).path != path:
        item = item.parent()
    app.tree.scrollToItem(item)
    return app.tree.visualItemRect(item).center()


@pytest.fixture
def drag_folder(app, monkeypatch):
    """Stands in for the window system's part of a drag. test_real_display.py has the real one."""

    def drag(path, onto):
        view = app.tree.viewport()
        monkeypatch.setattr(
            folder_tree, "drag", lambda *_, **__: app.drop(view, point_of(app, onto), dragged_folder())
        )
        QTest.mousePress(view, Qt.MouseButton.LeftButton, pos=(start := point_of(app, path)))
        QTest.mouseMove(view, start + QPoint(30, 0))
        QTest.mouseRelease(view, Qt.MouseButton.LeftButton, pos=start)
        app.settle()

    return drag


def test_a_folder_is_created_opened_and_renamed(app):
    app.press("Ctrl+Shift+N")
    app.type("Home/Boat")
    app.press("Return")
    app.click(app.tree.viewport(), app.folder_point("Home/Boat"))
    assert "This folder is empty" in app.texts()
    app.press("F2")
    app.type("Canoe")
    app.press("Return")
    assert app.mail.column.folder == app.folder("Home/Canoe").id
    app.press("F2")
    app.type("Family")
    app.press("Return")
    assert "already a folder" in app.texts()
    app.press("Esc", "Ctrl+Z")
    assert app.notice == "Undone: Renamed Home/Boat to Home/Canoe" and "Home/Boat" in paths(app)


def test_a_folder_is_dragged_into_another_and_to_the_top_and_undo_brings_it_back(app, drag_folder):
    before = paths(app)
    drag_folder("Travel", onto="Home")
    assert paths(app)["Home/Travel"] == before["Travel"] and app.notice == "Renamed Travel to Home/Travel"
    drag_folder("Work/Clients", onto="")
    assert "Clients/Harbor Park" in paths(app) and app.notice == "Renamed Work/Clients to Clients"
    app.press("Ctrl+Z", "Ctrl+Z")
    assert paths(app) == before
    app.press("Ctrl+Shift+Z")
    assert "Home/Travel" in paths(app)


def test_a_drop_that_leads_nowhere_changes_nothing(app, drag_folder):
    before = paths(app)
    for path, onto in (
        ("Home/Family", "Home"),
        ("Travel", "Travel"),
        ("Travel", ""),
        ("Work", "Work/Hiring"),
    ):
        drag_folder(path, onto)
        assert paths(app) == before and not app.dialog and not app.notice


def test_a_drop_beside_a_namesake_offers_to_merge(app, drag_folder):
    app.press("Ctrl+Shift+N")
    app.type("Home/travel")
    app.press("Return")
    size = paths(app)["Travel"]
    drag_folder("Travel", onto="Home")
    assert f"The {size} messages of Travel will move to Home/travel" in app.texts()
    app.press("Return")
    assert paths(app)["Home/travel"] == size and "Travel" not in paths(app)


def test_a_merge_asks_first_and_is_one_step_of_undo(app):
    before = paths(app)
    app.click(app.tree.viewport(), app.folder_point("Shopping"))
    app.choose(app.tree.viewport(), app.folder_point("Shopping"), "Merge Into")
    app.type("recie")
    assert [entry.text for entry in app.dialog.list.entries] == ["Money / Receipts"]
    app.press("Return")
    assert paths(app) == before
    app.press("Return")
    assert app.notice == "Merged Shopping into Money/Receipts" and "Shopping" not in paths(app)
    assert paths(app)["Money/Receipts"] == before["Money/Receipts"] + before["Shopping"]
    app.press("Ctrl+6")
    assert app.page.list.entries[0].text == "Merged Shopping into Money/Receipts"
    app.press("Ctrl+Z")
    assert paths(app) == before


def test_delete_in_the_tree_takes_only_an_empty_folder_and_never_the_open_message(app):
    before = paths(app)
    for path in ("Travel", "Misc"):
        app.click(app.tree.viewport(), app.folder_point(path))
        app.tree.setFocus()
        app.press("Del")
        assert ("Travel is not empty" if before[path] else "Deleted the folder Misc") in app.notice
    assert paths(app) == {path: size for path, size in before.items() if path != "Misc"}
    app.press("Ctrl+Z")
    assert paths(app) == before


def test_history_undoes_an_earlier_change_to_a_folder(app, drag_folder):
    drag_folder("Travel", onto="Home")
    drag_folder("Misc", onto="Money")
    app.press("Ctrl+6", "Down", "Return")
    assert app.page.list.entries[1].text == "Renamed Travel to Home/Travel"
    app.click(app.page.undo)
    assert {"Travel", "Money/Misc"} <= set(paths(app))


def test_the_menu_disables_what_cannot_be_done_and_says_why(app):
    allowed = {"Inbox": ["Rename"], "Travel": ["Rename", "Merge"], "Misc": ["Rename", "Merge", "Delete"]}
    for path, enabled in allowed.items():
        app.choose(app.tree.viewport(), app.folder_point(path))
        menu = QApplication.activePopupWidget()
        edits = menu.actions()[1:4]
        assert [each.iconText().split()[0] for each in edits if each.isEnabled()] == enabled
        assert all(path in each.toolTip() for each in edits if not each.isEnabled())
        menu.close()


def test_the_picker_forgives_a_typo_before_it_offers_to_create(app):
    message = app.current
    app.press("M")
    app.type("hirng")
    assert [entry.text for entry in app.dialog.list.entries] == ["Work / Hiring", "Create “hirng”"]
    app.press("Return")
    assert app.paths_of(message) == ["Work/Hiring"]


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("recruitng", ["Work/Recruiting"]),
        ("recriut", ["Work/Recruiting"]),
        ("wrok recruiting", ["Work/Recruiting"]),
        ("tax 2027", []),
        ("car", []),
        ("boat", []),
    ],
)
def test_which_typos_are_forgiven(typed, found):
    names = ["Work/Recruiting", "Tax 2026", "Cat", "Board"]
    folders = [Folder(number, 1, path, None, False, 0) for number, path in enumerate(names)]
    assert [folder.path for folder in matching(folders, typed, forgiving=True)] == found


def test_excluding_a_parent_takes_its_subfolders_off_the_offer(app):
    top = app.offered[0].partition("/")[0]
    item = app.tree.items[app.folder(app.offered[0]).id]
    while app.tree.node(item).path != top:
        item = item.parent()
    app.tree.scrollToItem(item)
    before = set(app.session.folders)
    app.choose(app.tree.viewport(), app.tree.visualItemRect(item).center(), "Never Suggest")
    assert len(app.offered) == 3 and set(app.session.folders) == before
    assert not any(path.startswith(top) for path in app.offered)


def test_a_role_is_corrected(app):
    app.choose(app.tree.viewport(), app.folder_point("Newsletters"), "Use As", "Junk")
    assert app.folder("Newsletters").role is Role.JUNK


@pytest.mark.parametrize(
    ("typed", "best"),
    [
        ("tax", "Money/Tax"),
        ("mon/ta", "Money/Tax"),
        ("26 tax", "Money/Tax/2026"),
        ("vertrage", "Verträge"),
        ("hp", "Work/Harbor Park"),
        ("park", "Work/Harbor Park"),
    ],
)
def test_typing_finds_the_folder(typed, best):
    paths = ["Syntax", "Money/Taxis", "Money/Tax/2026", "Money/Tax", "Verträge", "Sparks", "Work/Harbor Park"]
    folders = [Folder(number, 1, path, None, False, 0) for number, path in enumerate(paths)]
    assert matching(folders, typed)[0].path == best
