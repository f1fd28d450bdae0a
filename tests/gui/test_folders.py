import pytest

from mailassist.gui.folder_picker import matching
from mailassist.records import Folder, Role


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
