import pytest

from mailassist.services.folders import create_folder, pin_sender, set_excluded
from mailassist.services.tidying import clutter, is_typo, leave_alone
from tests.mailboxes import add_mail, folder, mail


def from_each(*senders, count=3, **headers):
    return [mail(sender=f"{sender}@example.org", **headers) for sender in senders for _ in range(count)]


def duplicates(library):
    return [(each.folder.path, each.into.path, each.likeness) for each in clutter(library).duplicates]


@pytest.mark.parametrize(
    ("smaller", "larger", "likeness"),
    [
        ("Invoice", "invoices", "name"),
        ("Tax", "Taxes", "name"),
        ("Expense", "Expenses", "name"),
        ("Utility", "Utilities", "name"),
        ("to_do", "To Do", "name"),
        ("Work-Travel", "Work/Travel", "name"),
        ("Vertrage", "Verträge", "name"),
        ("Recruitng", "Recruiting", "typo"),
        ("Home/Reciepts", "Home/Receipts", "typo"),
        ("Отпусск", "Отпуск", "typo"),
    ],
)
def test_names_that_are_nearly_the_same(library, smaller, larger, likeness):
    add_mail(library, {smaller: from_each("ada", count=1), larger: from_each("bo")})
    assert duplicates(library) == [(smaller, larger, likeness)]


@pytest.mark.parametrize(
    "names",
    [
        ("Iceland", "Ireland"),
        ("Martin", "Martina"),
        ("Project A", "Project B"),
        ("Phase I", "Phase II"),
        ("Cars", "Cards"),
        ("Plans", "Planes"),
        ("C", "C++"),
        ("Release 1.10", "Release 11.0"),
        ("Tax 2025", "Tax 2026"),
        ("Acme/Invoices", "Zenith/Invoices"),
    ],
    ids=str,
)
def test_names_that_differ_on_purpose(library, names):
    add_mail(library, dict(zip(names, (from_each("ada"), from_each("bo")), strict=True)))
    assert duplicates(library) == []


def test_a_changed_letter_is_a_typo_when_the_folders_share_a_sender(library):
    add_mail(library, {"Insurence": from_each("ada", count=1), "Insurance": from_each("ada", "bo")})
    assert duplicates(library) == [("Insurence", "Insurance", "typo")]


def test_folders_that_hold_the_same_senders_or_list(library):
    listed = {"list_id": "<choir.example.org>", "list_post": "<mailto:choir@example.org>"}
    folders = {"Shopping": from_each("shop"), "Receipts": from_each("shop", "grocer", count=4)}
    folders |= {"Singing": from_each("ada", **listed), "Choir": from_each("bo", "cy", **listed)}
    add_mail(library, folders)
    assert sorted(duplicates(library)) == [
        ("Shopping", "Receipts", "senders"),
        ("Singing", "Choir", "senders"),
    ]


@pytest.mark.parametrize(
    "paths",
    [
        ("Roof", "Harbor", "Garden"),
        ("2025/Bank", "2026/Bank"),
        ("Bank", "Bank/Loan"),
        ("Bank", "Archive/Bank"),
    ],
    ids=str,
)
def test_the_same_senders_may_be_split_on_purpose(library, paths):
    add_mail(library, {"Archive": [mail()]} | {path: from_each("ada", "bo") for path in paths})
    assert duplicates(library) == []


def test_accounts_are_not_compared(library):
    add_mail(library, {"Invoice": from_each("ada")}, "Home")
    add_mail(library, {"Invoices": from_each("ada")}, "Work")
    assert duplicates(library) == []


def test_an_empty_folder_is_offered_unless_it_has_a_use(library):
    add_mail(library, {"Work/Old/Roof": [mail()]})
    account = folder(library, "Work/Old/Roof").account
    for path in ("Misc", "Work", "Trash", "Pinned", "Hidden"):
        create_folder(library, account, path)
    pin_sender(library, "ada@example.org", folder(library, "Pinned"))
    set_excluded(library, [folder(library, "Hidden")], True)
    assert [each.path for each in clutter(library).empty] == ["Misc"]


def test_what_is_left_alone_is_not_offered_until_that_is_taken_back(library):
    add_mail(library, {"Job": [mail()], "Jobs": [mail()]})
    pair = [folder(library, "Job"), folder(library, "Jobs")]
    empty = create_folder(library, pair[0].account, "Misc")
    leave_alone(library, pair)
    leave_alone(library, [empty])
    assert clutter(library) == ([], [])
    leave_alone(library, pair[::-1], False)
    assert [len(each) for each in clutter(library)] == [1, 0]


def test_a_typo_is_one_slip_of_a_letter():
    assert all(
        is_typo("letter", each) for each in ("leter", "lettter", "lettre", "eltter", "latter", "etter")
    )
    assert not any(
        is_typo("letter", each) for each in ("letter", "later", "retlet", "letter2", "let ter", "")
    )
