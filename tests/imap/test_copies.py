"""A UID is acted on only once it is read back, and a copy goes only in favour of an equal one."""

import re
from datetime import UTC, datetime

import pytest

from mailassist.errors import UserError
from mailassist.records import Role
from mailassist.services import filing
from mailassist.services.folders import limits_of
from mailassist.sources.imap.session import ImapSession
from mailassist.store import outbox
from tests.imap.accounts import with_attachment
from tests.mailboxes import folder, mail, paths_of

MAY, JUNE = datetime(2024, 5, 1, tzinfo=UTC), datetime(2024, 6, 1, tzinfo=UTC)


def test_new_uids_that_come_in_another_order_are_told_apart(account):
    def move_in_reverse(command):
        if command.startswith("UID MOVE 1,2"):
            account.move_elsewhere("coupon", "Inbox", "Work")
            account.move_elsewhere("tax", "Inbox", "Work")
            validity = account.other.select_folder("Work")[b"UIDVALIDITY"]
            return f"OK [COPYUID {validity} 1,2 1:2] Done"
        return None

    account.fill({"Inbox": "tax coupon", "Work": "", "Trash": ""}).sync()
    account.file("tax coupon", "Work")
    account.wire.before = move_in_reverse
    account.wire.commands.clear()
    account.sync()
    assert not any("BODY.PEEK[]" in command for command in account.wire.commands)
    account.file("coupon", "Trash")
    account.sync()
    assert account.shown() == account.on_server() == {"Work": "tax", "Trash": "coupon"}


def test_a_wrong_pairing_in_the_library_moves_no_other_message(any_account, library):
    any_account.fill({"Inbox": "tax coupon", "Trash": ""}).sync()
    library.db.execute("UPDATE locations SET message = 3 - message")
    any_account.file("coupon", "Trash")
    assert any_account.sync().failures == []
    assert any_account.shown() == any_account.on_server() == {"Inbox": "tax", "Trash": "coupon"}


def test_a_double_goes_and_its_flags_and_keywords_stay(any_account):
    raw = mail("a")
    any_account.put("Inbox", raw, "\\Flagged", "mine", date=MAY).put(
        "Work", raw, "\\Answered", "old", date=MAY
    )
    any_account.sync()
    any_account.file("a", "Work")
    assert any_account.sync().failures == []
    assert [copy[:3] for copy in any_account.copies()] == [
        ("Work", "a", {"\\Flagged", "\\Answered", "mine", "old"})
    ]


@pytest.mark.parametrize(
    ("first", "second", "date"),
    [
        (with_attachment("a", b"1" * 400_000), None, MAY),
        (
            b"Received: by one\n" + mail("a", date=1, message_id="<a@b>"),
            mail("a", date=1, message_id="<a@b>"),
            MAY,
        ),
        (mail("a", date=1, message_id="<a@b>"), mail("a", date=1, message_id="<a@b>"), JUNE),
    ],
    ids=["attachment", "header", "date"],
)
def test_copies_that_differ_both_stay_and_undo_takes_the_right_one_back(
    any_account, library, first, second, date
):
    second = second or first.replace(b"MTEx", b"MjIy")
    any_account.put("Work", second, "theirs", date=date).put("Inbox", first, "mine", date=MAY).sync()
    before = any_account.copies()
    any_account.file("a", "Work")
    assert any_account.sync().failures == []
    assert any_account.on_server() == {"Work": "a a"}
    filing.undo(library)
    assert any_account.sync().failures == []
    assert any_account.copies() == before


def test_filing_and_undo_keep_flags_keywords_and_dates(account_anywhere, library):
    account = account_anywhere.put("Inbox", mail("a"), "\\Flagged", "\\Draft", "$Forwarded", date=MAY)
    account.fill({"Work": ""}).sync()
    (before,) = account.copies()
    account.file("a", "Work")
    account.sync()
    assert account.copies() == [("Work", *before[1:])]
    filing.undo(library)
    account.sync()
    assert account.copies() == [before]


def test_a_double_stays_if_its_keyword_cannot_be_kept(account):
    raw = mail("a")
    account.put("Inbox", raw, date=MAY).put("Work", raw, "precious", date=MAY).sync()
    account.file("a", "Work")
    account.wire.before = lambda command: "OK Ignored" if "precious" in command else None
    account.sync()
    assert {"precious"} in [flags for _, _, flags, _ in account.copies()]


def test_a_copy_that_vanishes_before_the_expunge_spares_the_original(new_account):
    def lose_the_copy(command):
        if re.match(r"UID STORE 1 \+", command):
            account.move_elsewhere("a", "Work", None)

    account = new_account("no move").fill({"Inbox": "a", "Work": ""})
    account.sync()
    account.file("a", "Work")
    account.wire.before = lose_the_copy
    assert account.sync().postponed == 1
    assert account.on_server() == {"Inbox": "a"}
    account.wire.before = lambda command: None
    account.sync()
    assert account.on_server("ALL") == {"Work": "a"}


def test_nothing_is_filed_in_a_view(account, library):
    raw = mail("a")
    account.fill({"Trash": [raw], "All Mail": [raw]}).sync()
    assert "only shows" in limits_of(library, folder(library, "All Mail")).receive
    with pytest.raises(UserError, match="only shows"):
        account.file("a", "All Mail")
    filing.file_by_role(library, [account.message("a")], Role.ARCHIVE)
    account.sync()
    assert account.on_server() == {"All Mail": "a", "Archive": "a"}


def test_on_proton_a_label_is_added_and_stays_through_a_filing(account, library, monkeypatch):
    monkeypatch.setattr(ImapSession, "is_proton", True)
    account.fill({"Inbox": "a", "Labels/Red": "", "Folders/Work": ""}).sync()
    account.file("a", "Labels/Red")
    assert paths_of(library, account.message("a")) == ["Inbox", "Labels/Red"]
    account.file("a", "Folders/Work")
    account.file("a", "Home")
    assert account.sync().failures == []
    assert account.on_server() == {"Labels/Red": "a", "Folders/Home": "a"}
    assert not {"UID STORE", "UID EXPUNGE"} & set(account.wire.changes())
    for _ in range(3):
        filing.undo(library)
    assert account.sync().failures == []
    assert account.shown() == account.on_server() == {"Inbox": "a"}


@pytest.mark.parametrize(
    "refused",
    ["CREATE", "EXAMINE", "SELECT", "UID FETCH", "UID SEARCH", "UID COPY", "UID STORE", "UID EXPUNGE"],
)
@pytest.mark.parametrize("answer", ["NO Something odd", "BAD Request is throttled."])
def test_a_temporary_refusal_of_any_step_keeps_the_move(new_account, library, refused, answer):
    account = new_account("no move").fill({"Inbox": "a b"})
    account.sync()
    account.file("a", "Work")
    account.wire.before = lambda command: answer if command.startswith(refused) else None
    for _ in range(10 if refused in ("UID COPY", "UID STORE") else 1):
        try:
            assert account.sync().failures == []
        except UserError as error:
            assert "limiting" in str(error)
    assert account.shown() == {"Inbox": "b", "Work": "a"}
    account.wire.before = lambda command: None
    account.sync()
    assert account.on_server("ALL") == {"Inbox": "b", "Work": "a"}
    assert outbox.counts(library) == (0, 0)


def test_undo_cancels_a_move_that_the_server_keeps_refusing(account, library, command):
    account.fill({"Inbox": "a", "Work": ""}).sync()
    account.file("a", "Work")
    account.wire.before = lambda sent: "NO Something odd" if sent.startswith("UID MOVE") else None
    assert "Something odd" in command("sync", fails=True).stderr
    filing.undo(library)
    assert outbox.counts(library) == (0, 0)


def test_a_move_that_is_always_refused_does_not_hold_up_the_next(account):
    account.fill({"Inbox": "a", "Odd": "", "Work": ""}).sync()
    account.file("a", "Odd")
    account.file("a", "Work")
    account.wire.before = lambda sent: "NO Something odd" if sent == 'UID MOVE 1 "Odd"' else None
    for _ in range(4):
        account.sync()
    assert account.shown() == account.on_server() == {"Work": "a"}
