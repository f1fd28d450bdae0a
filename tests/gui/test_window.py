import ast
from pathlib import Path

from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

from mailassist import gui
from mailassist.gui import transfers
from mailassist.gui.app import Windows
from mailassist.gui.look import theme
from mailassist.gui.runner import READ
from mailassist.services.training import last_trained, train
from mailassist.sources.discover import Store
from mailassist.store.mail import message_count
from tests.gui.driving import Driver
from tests.mailboxes import add_mail, filed_by_topic, mail, write_mboxes


def test_first_launch_imports_a_found_store_trains_by_itself_and_refreshes(
    open_window, library, tmp_path, monkeypatch
):
    root = write_mboxes(tmp_path / "mail", filed_by_topic(5) | {"Inbox": [mail("First")]})
    monkeypatch.setattr(transfers, "discover", lambda: [Store("Found", root)])
    app = open_window(library)
    assert "Welcome" in app.texts()
    assert app.window.welcome.ways[0].hasFocus() and "Connect" in app.window.welcome.ways[0].text()
    app.press("Tab", "Return")
    assert "never reaches your mail client" in app.texts()
    app.press("Return")
    app.until(lambda: app.notice == "21 added, 0 already there, 0 unreadable")
    app.until(lambda: last_trained(library))
    app.settle()
    assert (app.subjects(), len(app.offered)) == (["First"], 3)
    write_mboxes(root, {"Inbox": [mail("Second")]})
    app.press("Ctrl+R")
    app.until(lambda: app.subjects() == ["Second", "First"])


def test_a_dropped_file_is_copied_in_and_one_that_is_not_mail_is_refused(open_window, library, tmp_path):
    def drop(path):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path)])
        assert app.drop(app.window, QPoint(600, 300), data).dropAction() == Qt.DropAction.CopyAction
        app.settle()
        assert "never reaches your mail client" in app.texts() and message_count(library) == 0
        app.press("Return")

    app = open_window(library)
    (tmp_path / "scan.pdf").write_bytes(b"%PDF-1.7\n")
    drop(tmp_path / "scan.pdf")
    app.until(lambda: app.dialog)
    assert "PDF" in app.texts()
    app.click_button("OK")
    assert "Welcome" in app.texts()
    drop(write_mboxes(tmp_path, {"Old": [mail("Dropped")]}) / "Old.mbox")
    app.until(lambda: app.subjects() == ["Dropped"])


def test_the_account_that_thunderbird_names_is_offered_before_any_import(
    open_window, library, tmp_path, monkeypatch
):
    profile = tmp_path / ".thunderbird" / "abc.default"
    (profile / "ImapMail").mkdir(parents=True)
    (profile.parent / "profiles.ini").write_text("[Profile0]\nName=default\nPath=abc.default\n")
    settings = {"account.account1.server": "server1", "server.server1.type": "imap"}
    settings |= {"server.server1.hostname": "imap.own.example", "server.server1.userName": "ana@own.example"}
    (profile / "prefs.js").write_text(
        "".join(f'user_pref("mail.{k}", "{v}");\n' for k, v in settings.items())
    )
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    app = open_window(library)
    app.press("Return")
    assert (app.dialog.form.server.host, app.dialog.form.server.user) == (
        "imap.own.example",
        "ana@own.example",
    )
    app.press("Esc", "Ctrl+I")
    app.click_button("Connect ana@own.example Instead…")
    assert app.dialog.form.server.host == "imap.own.example" and app.dialog.form.password.hasFocus()


def test_the_sample_is_marked_and_never_touches_the_users_library(qtbot, library):
    windows = Windows(library.folder)
    try:
        windows.open_own()
        Driver(qtbot, windows.current).window.welcome.ways[-1].click()
        sample = windows.current
        scratch = sample.session.library.folder
        assert "sample" in sample.windowTitle() and message_count(sample.session.library) > 200
        sample.commands.import_mail.trigger()
        assert windows.current.session.library.folder == library.folder
        assert isinstance(QApplication.activeModalWidget(), transfers.ImportDialog)
        QApplication.activeModalWidget().reject()
    finally:
        windows.close()
    assert message_count(library) == 0
    assert not scratch.exists()


def test_export(app, tmp_path):
    app.press("Ctrl+E", "Ctrl+A")
    app.type(str(tmp_path / "out"))
    app.press("Return")
    app.finish_jobs()
    assert app.notice.startswith(f"Exported {message_count(app.session.library)} messages")
    assert (tmp_path / "out" / "Inbox.mbox").read_bytes().count(b"\nMessage-ID:") >= len(app.ids)


def test_deleting_all_data_asks_first_and_leaves_no_mail(app, sample):
    app.press("Ctrl+,")
    app.click_button("Delete All Local Data…")
    app.press("Return")
    assert not app.session.runner.busy
    app.click_button("Delete All Local Data…")
    app.click_button("Delete Everything")
    app.finish_jobs()
    assert "Welcome" in app.texts()
    app.close()
    sample.close()
    assert not any(b"ternstudio" in path.read_bytes() for path in sample.folder.rglob("*") if path.is_file())


def test_an_account_is_removed(app, sample):
    app.press("Ctrl+,", "Down")
    app.click_button("Remove…")
    app.click_button("Remove")
    app.finish_jobs()
    assert message_count(sample) == 0
    assert "No accounts yet" in app.texts()


def test_the_theme_and_layout_are_remembered(app, open_window, sample):
    app.press("Ctrl+,")
    app.click(app.dialog.general.themes["dark"], QPoint(8, 8))
    app.click_button("Done")
    app.press("G")
    app.type("travel")
    app.press("Return")
    app.window.screens.setSizes([300, 979])
    app.tree.items[app.folder("Home/Family").id].parent().setExpanded(False)
    width = app.window.screens.sizes()[0]
    app.close()
    theme.apply("light")
    again = open_window(sample)
    assert theme.is_dark()
    assert (again.mail.column.title.text(), again.window.screens.sizes()[0]) == ("Travel", width)
    assert not again.tree.items[again.folder("Home/Family").id].parent().isExpanded()


def test_the_theme_follows_the_system(app, monkeypatch):
    hints = QApplication.styleHints()
    for scheme in (Qt.ColorScheme.Dark, Qt.ColorScheme.Light):
        monkeypatch.setattr(type(hints), "colorScheme", lambda _, scheme=scheme: scheme)
        hints.colorSchemeChanged.emit(scheme)
        app.settle()
        is_dark = app.list.grab().toImage().pixelColor(2, 200).lightness() < 128
        assert is_dark == (scheme == Qt.ColorScheme.Dark)


def test_a_bug_gets_a_dialog_and_a_log_without_mail(app):
    subject = app.list.current.subject
    app.session.runner.run(READ, lambda library: {}[subject])
    app.settle()
    log = (app.session.library.folder / "mailassist.log").read_text()
    assert "Something went wrong" in app.texts()
    assert "KeyError" in log and subject not in log
    app.failures.clear()


def test_every_control_has_a_name_and_every_screen_fits_a_small_display(app):
    for keys in (
        ["Ctrl+1"],
        ["Ctrl+2"],
        ["Ctrl+3"],
        ["Ctrl+6"],
        ["Ctrl+8"],
        ["Ctrl+9"],
        ["Right"],
        ["Ctrl+,"],
        ["Esc", "?"],
        ["Esc", "Ctrl+I"],
    ):
        app.press(*keys)
        front = app.dialog or app.window
        assert front.minimumSizeHint().width() <= 1280 and front.minimumSizeHint().height() <= 660
        for widget in front.findChildren(QWidget):
            if (
                widget.isVisible()
                and widget.focusPolicy() & Qt.FocusPolicy.TabFocus
                and not widget.focusProxy()
            ):
                assert widget.accessibleName() or (isinstance(widget, QAbstractButton) and widget.text()), (
                    widget
                )


def test_tab_goes_from_the_folders_to_the_search_the_list_and_the_message(app):
    app.tree.setFocus()
    visited = []
    while len(visited) < 50 and app.tree not in visited:
        app.press("Tab")
        visited.append(QApplication.focusWidget())
    stops = [
        app.mail.column.search,
        app.list,
        app.mail.suggestions.cards[0],
        app.pane.body,
        app.pane.topics.tags.items[0],
    ]
    assert [widget for widget in visited if widget in stops] == stops


def test_strings_can_be_collected_for_translation():
    calls = [
        node
        for path in Path(gui.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("tr", "trn")
    ]
    assert len(calls) > 200
    assert [ast.unparse(call) for call in calls if not isinstance(call.args[0], ast.Constant)] == []


def test_a_training_by_another_program_is_noticed(app, sample, qtbot):
    with qtbot.waitSignal(app.session.trained, timeout=60_000):
        train(sample)
    assert app.session.trained_at == last_trained(sample)


def test_a_pin_typed_with_a_name_is_kept_as_its_address(app):
    app.press("Ctrl+,", "Down", "Down")
    app.click_button("Pin a Sender…")
    app.type("Ada King <Ada@Example.org>")
    app.press("Return")
    app.type("travel")
    app.press("Return")
    assert [sender for _, sender in app.session.pins] == ["ada@example.org"]


def test_refresh_says_when_no_file_was_imported(open_window, library):
    app = open_window(library)
    app.window.transfers.refresh()
    assert app.notice == "No files have been imported"


def test_suggestions_from_before_an_import_ended_are_not_offered_after_it(app, tmp_path):
    advice, other, kept = app.window.context.advice, app.ids[1], []
    app.until(lambda: advice.for_row(other))
    app.session.runner.ended.connect(lambda _: kept.append(advice.for_row(other)))
    app.window.transfers.import_paths([write_mboxes(tmp_path / "more", {"Old": [mail("More")]})], "More")
    app.until(lambda: kept)
    assert kept[0] is None


def test_review_names_the_account_when_there_are_several(open_window, sample):
    add_mail(sample, filed_by_topic(2) | {"Inbox": [mail("Waiting")]}, "Second")
    app = open_window(sample)
    app.press("Ctrl+2")
    model = app.page.list.review
    assert [model.describe(group) for group in app.page.groups].count("1 message in Second") == 1


def test_a_key_tells_long_work_that_the_user_is_there(app, sample):
    before = app.session.runner.used_at
    assert not sample.is_shared()
    app.press("J")
    assert sample.is_shared() and app.session.runner.used_at > before
