import random
import time

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLabel, QLineEdit, QPushButton

from mailassist.gui.accounts import AccountDialog, CheckDialog
from mailassist.gui.look.dialogs import Dialog
from mailassist.gui.reading.pane import ReadingPane
from mailassist.gui.session import Session, Upkeep
from mailassist.gui.watchers import PasswordDialog
from mailassist.gui.window import MainWindow
from mailassist.services.automatic import set_automatic
from mailassist.store.accounts import all_accounts
from mailassist.store.automatic import automatic_folders
from mailassist.store.folders import pin
from mailassist.store.lessons import filed_ids
from tests.imap.accounts import with_attachment
from tests.imap.dovecot import HOST, PASSWORD
from tests.imap.test_maildir import make
from tests.mailboxes import filed_by_topic, folder, mail

pytestmark = pytest.mark.qt_log_ignore("This plugin does not support", extend=True)
PLANS = random.Random(0).randbytes(400_000)


@pytest.fixture
def wait(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=40_000)


@pytest.fixture
def start(library, qtbot, monkeypatch):
    monkeypatch.setattr(Upkeep, "look", lambda self: None)  # no training or tagging
    monkeypatch.setattr(ReadingPane, "_describe", lambda self: None)
    windows, bugs = [], []

    def open_window():
        session = Session(library.folder)
        session.failed.connect(lambda failure: failure.is_bug and bugs.append(failure.text))
        windows.append(MainWindow(session))
        windows[-1].show()
        return windows[-1]

    yield open_window
    for window in windows:
        for dialog in window.findChildren(Dialog):
            dialog.reject()
        window.close()
        window.deleteLater()
    assert bugs == []


def on_top(kind=Dialog):
    dialog = QApplication.activeModalWidget()
    return dialog if isinstance(dialog, kind) else None


def words_in(widget):
    return " ".join(each.text() for each in widget.findChildren(QLabel) if each.isVisible())


def state_of(window):
    return window.status.sync.state.text()


def fill_in(form, dovecot, user):
    form.user.setText(user)
    form.host.setText(HOST)
    form.port.setValue(dovecot.port)
    form.ca_file.setText(str(dovecot.certificate))


def test_from_the_welcome_page_past_a_wrong_password_to_mail(start, dovecots, library, secrets, wait, qtbot):
    dovecot, window = dovecots("modern"), start()
    user = dovecot.new_user()
    with dovecot.client(user) as other:
        other.append("INBOX", with_attachment("Hello", b"small"))
    window.welcome.ways[0].click()
    dialog = on_top(AccountDialog)
    assert not dialog.submit.isEnabled()
    fill_in(dialog.form, dovecot, user)
    dialog.form.password.setText("wrong")
    dialog.form.password.setFocus()
    qtbot.keyClick(dialog.form.password, Qt.Key.Key_Return)
    wait(dialog.problem.isVisible)
    assert "refused the password" in dialog.problem.text()
    assert (all_accounts(library), secrets) == ([], {})
    assert dialog.focusWidget() is dialog.form.password

    dialog.form.password.setText(PASSWORD)
    dialog.submit.click()
    wait(lambda: window.screens.mail.pane.opened and state_of(window) == "Up to date")
    assert window.screens.mail.pane.opened.message.subject == "Hello"
    assert PASSWORD in "".join(secrets.values()) and on_top() is None


def test_an_address_fills_in_the_form_until_the_server_is_typed(start, qtbot):
    form = start().edit_account().form
    qtbot.keyClicks(form.user, "ana@gmail.com")
    assert (form.server.host, form.server.oauth) == ("imap.gmail.com", "")
    assert "app password" in words_in(form)
    form.user.setText("ana@outlook.com")
    assert (form.server.host, form.server.oauth) == ("outlook.office365.com", "microsoft")
    assert form.client_id.isVisible() and not form.password.isVisible() and not form.is_complete
    form.user.setText("ana@pm.me")
    assert (form.server.port, form.server.starttls, form.server.oauth) == (1143, True, "")
    form.host.selectAll()
    qtbot.keyClicks(form.host, "mail.example.org")
    form.user.setText("ana@gmail.com")
    assert form.server.host == "mail.example.org"


def test_a_server_is_found_and_shown_and_its_certificate_trusted(start, zone, dovecots, library, wait):
    dovecot, window = dovecots("modern"), start()
    zone.records["_imaps._tcp.own.example. SRV"] = [f"0 1 {dovecot.port} {HOST}."]
    dialog = window.edit_account()
    dialog.form.user.setText("ana@own.example")
    dialog.form.password.setText(PASSWORD)
    assert dialog.submit.text() == "Find Server"
    dialog.submit.click()
    wait(dialog.found.isVisible)
    assert HOST in dialog.found.text() and dialog.form.server.port == dovecot.port
    assert (dialog.submit.text(), all_accounts(library)) == ("Connect", [])

    dialog.form.user.setText(dovecot.new_user())
    dialog.submit.click()
    wait(dialog.review.isVisible)
    assert "not trusted" in dialog.problem.text() and "--" not in dialog.problem.text()
    dialog.review.click()
    assert "SHA-256" in words_in(on_top())
    on_top().accept()
    wait(lambda: state_of(window) == "Up to date")

    dialog = window.edit_account(all_accounts(library)[0])
    assert dialog.form.server.fingerprint
    dialog.check.click()
    wait(lambda: on_top(CheckDialog).verdict.text() == "The account works.")
    assert "Inbox [inbox]" in on_top().report.toPlainText()
    dialog.form.host.setText("elsewhere.example")
    assert not dialog.form.server.fingerprint


def test_a_browser_sign_in(start, dovecots, identity, wait):
    dovecot, window = dovecots("modern"), start()
    dialog = window.edit_account()
    fill_in(dialog.form, dovecot, dovecot.new_user())
    dialog.form.method.setCurrentIndex(dialog.form.method.findData("google"))
    dialog.form.client_id.setText("my-client")
    dialog.form.client_secret.setText("my-secret")
    dialog.submit.click()
    wait(lambda: state_of(window) == "Up to date")
    assert identity.grants == ["authorization_code", "refresh_token"]


def test_without_a_keyring_it_asks_and_asks_again_only_when_told(start, no_keyring, new_account, wait):
    account = new_account(password_command="").fill({"Inbox": "a"})
    window = start()
    wait(lambda: on_top(PasswordDialog))
    on_top().reject()
    wait(lambda: state_of(window) == "Not signed in")
    assert on_top() is None
    window.commands.sync.trigger()
    wait(lambda: on_top(PasswordDialog))
    on_top().field.setText(PASSWORD)
    on_top().accept()
    wait(lambda: account.shown() == {"Inbox": "a"})


def test_new_mail_appears_with_suggestions_and_a_filing_reaches_the_server(start, account, library, wait):
    account.fill({"Work": "w"}).sync()
    window = start()
    wait(lambda: account.wire.commands[-1] == "IDLE")
    account.fill({"Inbox": "new"})
    wait(lambda: window.screens.mail.pane.opened and window.context.advice.offer)
    window.commands.accept[0].trigger()
    wait(lambda: account.on_server() == {"Work": "new w"})
    window.commands.undo.trigger()
    wait(lambda: account.on_server() == {"Inbox": "new", "Work": "w"})
    account.move_elsewhere("new", "Inbox", None)
    wait(lambda: window.screens.mail.pane.opened is None)


def test_a_move_waits_while_offline_and_a_refused_one_goes_back(start, account, library, wait):
    account.fill({"Inbox": "a", "Work": ""}).sync()
    account.wire.is_down = True
    window = start()
    status = window.status.sync
    window.context.filer.file([account.message("a")], folder(library, "Work").id)
    wait(lambda: (state_of(window), status.moves.text()) == ("Offline", "1 move waiting"))
    status.moves.click()
    activity = on_top()
    assert [entry.tail for entry in activity.moves.list.entries] == ["Waiting"]
    assert "Check your network" in words_in(activity)

    account.wire.before = lambda command: "NO [OVERQUOTA] Too much" if "UID MOVE" in command else None
    account.wire.is_down = False
    window.commands.sync.trigger()
    wait(lambda: status.moves.text() == "1 move failed")
    assert "mailbox is full" in activity.reason.text() and "mailbox is full" in window.toast.text.text()
    assert account.shown() == {"Inbox": "a"}
    activity.dismiss.click()
    wait(lambda: not status.moves.isVisible())


def test_attachments_cannot_be_saved_until_they_are_downloaded(start, account, wait):
    account.fill({"Inbox": [with_attachment("big", PLANS)]}).sync()
    window = start()
    pane, offer = window.screens.mail.pane, window.screens.mail.pane.on_server
    wait(offer.isVisible)
    assert "plans.pdf" in offer.names.text() and not pane.attachments.isVisible()
    offer.download.click()
    wait(pane.attachments.isVisible)
    assert pane.opened.display.attachments[0].data == PLANS and not offer.isVisible()


def test_an_export_offers_to_do_without_what_it_cannot_fetch(start, account, wait, tmp_path):
    account.fill({"Inbox": [with_attachment("big", PLANS)]}).sync()
    account.wire.is_down = True
    start().transfers._export(tmp_path / "out", "mbox")
    wait(on_top)
    assert "only on the server" in words_in(on_top())
    on_top().accept()
    wait((tmp_path / "out" / "Inbox.mbox").exists)


def test_automatic_filing_is_turned_on_only_after_its_precision_is_shown(start, account, library, wait):
    account.fill(filed_by_topic(8)).sync()
    garden = folder(library, "Garden").id
    page = start().show_automatic(garden)
    assert not page.toggle.isEnabled()
    wait(page.toggle.isEnabled)
    page.toggle.click()
    verdict = page.list.entries[page.list.currentIndex().row()].detail
    assert verdict in words_in(on_top()) and "Measuring" not in verdict
    assert set(automatic_folders(library, account.id)) == set()
    on_top().accept()
    wait(lambda: page.toggle.text() == "Turn Off")
    (rule,) = automatic_folders(library, account.id).values()
    assert automatic_folders(library, account.id) == {garden: (rule.since, False, 0)}
    page.options.click()
    on_top().also_unread.click()
    on_top().delay.setValue(3)
    on_top().accept()
    wait(lambda: "On, also unread, after 3 days" in [entry.tail for entry in page.list.entries])
    assert automatic_folders(library, account.id) == {garden: (rule.since, True, 3)}


def test_a_maildir_is_added_in_the_same_dialog(start, library, tmp_path, wait):
    window = start()
    dialog = window.edit_account()
    dialog.form.kind.setCurrentIndex(1)
    assert not dialog.form.host.isVisible() and not dialog.submit.isEnabled()
    dialog.form.maildir.setText(str(tmp_path))
    dialog.submit.click()
    wait(lambda: "has no inbox" in dialog.problem.text())
    dialog.form.maildir.setText(str(make(tmp_path / "Mail", "new/1.a")))
    dialog.submit.click()
    wait(lambda: state_of(window) == "Up to date")
    assert ([each.name for each in all_accounts(library)], folder(library, "Inbox").size) == (["Maildir"], 1)


def test_the_log_undoes_and_confirms(start, account, library, wait):
    account.fill({"Work": ""}).sync()
    pin(library, "ada@example.org", folder(library, "Work"))
    set_automatic(library, folder(library, "Work"), True, also_unread=True)
    account.fill({"Inbox": [mail(subject, date=time.time()) for subject in "ab"]})
    window = start()
    wait(lambda: "Filed 2 messages automatically" in window.toast.text.text())
    count = next(each for each in window.screens.sidebar.places.entries if each.text == "Filed for You").tail
    assert count == "2"
    window.activateWindow()
    window.toast.button.click()
    log = window.screens.stack.currentWidget()
    wait(lambda: "2" not in [each.tail for each in window.screens.sidebar.places.entries])
    kept, undone = (entry.value for entry in log.list.entries)
    log.confirm.click()
    log.list.select_row(1)
    log.undo.click()
    wait(lambda: account.on_server() == {"Inbox": undone.subject, "Work": kept.subject})
    assert filed_ids(library, account.id) == [kept.message]


def test_editing_and_removing_an_account_that_is_being_watched(start, account, library, wait):
    account.fill({"Inbox": "a"})
    window = start()
    wait(lambda: state_of(window) == "Up to date")
    dialog = window.edit_account(all_accounts(library)[0])
    dialog.form.name.setText("Office")
    dialog.submit.click()
    wait(lambda: on_top() is None)
    account.fill({"Inbox": "b"})
    wait(lambda: account.shown() == {"Inbox": "a b"})
    assert all_accounts(library)[0].name == "Office"

    window.show_settings().accounts.remove.click()
    on_top().accept()
    wait(lambda: not window.session.accounts and not window.session.runner.busy)
    assert window.context.watchers.states == {} and account.on_server() == {"Inbox": "a b"}


def test_folders_are_tidied_on_the_server_within_what_it_allows(start, new_account, library, wait, qtbot):
    account = new_account("old").fill({"Inbox": "a", "Job": "b", "Jobs": "c d", "Misc": ""})
    account.sync()
    window = start()
    window.screens.show_folder(folder(library, "Inbox").id)
    window.screens.sidebar.tree.mark(folder(library, "Inbox").id)
    window.commands.rename_folder.trigger()
    assert not on_top() and "the account's own folders" in window.toast.text.text()
    window.commands.new_folder.trigger()
    qtbot.keyClicks(on_top().findChild(QLineEdit), "v1.2\r")
    assert "allows no '.'" in words_in(on_top())
    on_top().reject()

    page = window.screens.show_page(window.commands.tidy)
    for section, answer in ((page.duplicates, "Merge"), (page.empty, "Delete")):
        wait(lambda section=section: section.list.entries)
        page.turn_to(section)
        next(each for each in section.findChildren(QPushButton) if each.text() == answer).click()
        wait(lambda section=section: not section.list.entries)
    wait(lambda: not account.other.folder_exists(account.mailbox("Misc")))
    assert account.on_server() == {"Inbox": "a", "Jobs": "b c d"}
