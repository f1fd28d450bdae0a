"""What is said of mail by someone who leaves, archives or deletes much of it."""

import random
import time

import pytest

from mailassist.records import Action, Chooser
from mailassist.services.filing import confirm_folder, file_messages, keep, undo
from mailassist.services.flags import mark
from mailassist.services.folders import create_folder, pin_sender, set_excluded
from mailassist.services.suggestions import Suggester, file_sure
from mailassist.services.training import train
from mailassist.store.lessons import DateRange, decisions, passed_over
from tests.mailboxes import TOPICS, about, add_mail, filed_by_topic, folder, mail, paths_of

pytestmark = pytest.mark.usefixtures("repeatable_training")
DAY = 86_400


def add_history(library, **homes):
    """Each topic is in a folder of its name, unless it is given other places."""
    places = {}
    for topic, messages in filed_by_topic(each=40).items():
        for path in homes.get(topic, topic).split(","):
            places.setdefault(path, []).extend(messages)
    return add_mail(library, places)


def arrive(library, *topics, **fields):
    chance = random.Random(5)
    return add_mail(library, {"Inbox": [about(topic, chance, **fields) for topic in topics]})


def verdict_on(library, message):
    return Suggester(library).suggest([message])[message]


def left_in_inbox(library):
    inbox = folder(library, "Inbox").id
    return {
        each.message for each in decisions(library, 1, passed_over(library, 1)) if each.folders == [inbox]
    }


@pytest.mark.parametrize(
    ("home", "action", "where"),
    [
        ("Inbox", Action.KEEP, "in the inbox"),
        ("Archive", Action.ARCHIVE, "archived"),
        ("[Gmail]/All Mail", Action.ARCHIVE, "archived"),
        ("Inbox,[Gmail]/All Mail", Action.KEEP, "in the inbox"),
        ("Trash", Action.TRASH, "in the trash"),
        ("Private", Action.KEEP, "in excluded folders"),
    ],
)
def test_mail_follows_its_kind_out_of_the_folders(library, command, home, action, where):
    add_history(library, Choir=home)
    if home == "Private":
        set_excluded(library, [folder(library, home)], True)
    choir, money = arrive(library, "Choir", "Money")
    train(library)
    verdict = verdict_on(library, choir)
    assert verdict.action is action and where in verdict.reason
    assert {each.folder for each in verdict.suggestions} == {
        folder(library, t).id for t in TOPICS if t != "Choir"
    }
    assert not any(each.sure for each in verdict.suggestions)
    rows = {row["id"]: row for row in command("suggest", "--json")}
    assert (rows[choir]["action"], rows[money]["action"]) == (action, "file")
    assert command("file", "--sure", "--json") == [{"id": money, "from": "Inbox", "to": "Money"}]


def test_a_backlog_is_no_evidence_even_once_some_of_it_is_filed_here(library):
    add_history(library)
    backlog = arrive(library, *list(TOPICS) * 10)
    assert left_in_inbox(library) == set()
    file_messages(library, [(message, folder(library, "Choir").id) for message in backlog[3::4]])
    library.db.execute("UPDATE batches SET made_at = made_at - 3 * 86400")
    assert left_in_inbox(library) == set()


def test_mail_is_passed_over_once_later_mail_is_filed_and_it_is_no_longer_young(library):
    now = int(time.time())
    add_mail(library, {"Work": [mail(date=now - days * DAY) for days in (90, 80, 70)]})
    older, left, young = add_mail(library, {"Inbox": [mail(date=now - days * DAY) for days in (100, 30, 3)]})
    suggester = Suggester(library)
    assert "inbox" not in suggester.suggest([young])[young].reason
    add_mail(library, {"Work": [mail(f"Other {n}", "x", "bo@x.example", date=now - DAY) for n in range(30)]})
    assert left_in_inbox(library) == {left}
    suggester.suggest([older])
    assert suggester._learners[1].model.index.folders_of(left) == [folder(library, "Inbox").id]


def test_a_list_that_has_piled_up_since_it_was_last_filed_is_a_backlog(library):
    chance = random.Random(0)
    add_mail(library, {"Choir": [about("Choir", chance, list_id="<choir.example>") for _ in range(40)]})
    piled = arrive(library, *["Choir"] * 60, list_id="<choir.example>")
    never_filed = arrive(library, "Travel", list_id="<offers.example>")
    flagged, left = arrive(library, "Travel", "Travel")
    mark(library, [flagged], flagged=True)
    add_mail(library, {path: [about(path, chance) for _ in range(30)] for path in ("Money", "Garden")})
    assert left_in_inbox(library) == {*never_filed, left}
    assert sorted(file_sure(library).messages) == piled


def test_one_stray_date_passes_nothing_over(library):
    add_mail(library, {"Work": [mail(date=DAY * days) for days in (400, 401, 402, 403, 9000)]})
    assert passed_over(library, 1) == DateRange(402 * DAY, 402 * DAY)


def test_accepting_guesses_in_bulk_changes_no_confidence(library):
    chance, places = random.Random(0), {}
    for number, topic in enumerate(list(TOPICS) * 50):
        places.setdefault("Inbox" if number % 13 == 12 else topic, []).append(about(topic, chance))
    add_mail(library, places)
    *_, unclear = arrive(library, *list(TOPICS) * 5, "Garden", sender="new@elsewhere.example")
    keep(library, [unclear])
    left, suggester = left_in_inbox(library), Suggester(library)
    before = suggester.suggest([unclear])
    assert left & set(file_sure(library).messages)
    assert left_in_inbox(library) == left
    assert suggester.suggest([unclear]) == before == Suggester(library).suggest([unclear])
    assert file_sure(library) is None


def test_flagged_and_kept_mail_stays_and_the_rest_is_one_step_of_undo(library):
    add_history(library)
    flagged, kept, *others = arrive(library, "Money", "Money", "Money", "Garden")
    mark(library, [flagged], flagged=True)
    keep(library, [kept])
    assert [verdict_on(library, each)[::2] for each in (flagged, kept)] == [
        (Action.KEEP, "You flagged it"),
        (Action.KEEP, "You chose to keep it"),
    ]
    batch = file_sure(library)
    assert (batch.messages, batch.chooser) == (others, Chooser.ACCEPTED)
    undo(library)
    assert folder(library, "Inbox").size == 4


@pytest.mark.parametrize("words", [[], ["--sure", 1], ["--sure", "--to", "Money"], [1], ["--to", "Money"]])
def test_file_takes_either_ids_or_sure(command, words):
    assert "Give ids and --to" in command("file", *words, fails=True).stderr


@pytest.mark.parametrize(("path", "action"), [("Archive", Action.ARCHIVE), ("Trash", Action.TRASH)])
def test_a_sender_can_be_pinned_out_of_the_folders_but_is_not_moved_unasked(library, path, action):
    add_history(library)
    [message] = arrive(library, "Money", sender="yenom0@yenom.example")
    pin_sender(library, "yenom0@yenom.example", create_folder(library, 1, path))
    assert verdict_on(library, message).action is action
    assert file_sure(library) is None and paths_of(library, message) == ["Inbox"]


def test_an_empty_folder_leads_only_when_it_is_named_and_is_never_sure(library):
    add_mail(library, {"Garden": [about("Garden", random.Random(0))]})
    filler = "word " * 80
    vague, named = add_mail(
        library,
        {
            "Inbox": [
                mail("Hi", f"{filler} zebulon", "x@y.example"),
                mail("Zebulon", "Zebulon", "zebulon@y.example"),
            ]
        },
    )
    empty = create_folder(library, 1, "Zebulon").id
    assert verdict_on(library, vague).suggestions[0].folder != empty
    first = verdict_on(library, named).suggestions[0]
    assert (first.folder, first.reason, first.sure) == (
        empty,
        "The folder's name, “Zebulon”, is in the subject",
        False,
    )


def test_being_sent_to_the_user_is_no_reason(library):
    add_history(library, Money="Garden", Travel="Garden")
    [message] = add_mail(library, {"Inbox": [mail("Zzz", "Qqq", "x@y.example")]})
    assert not any(
        "me@example.org" in each.reason or "people" in each.reason
        for each in verdict_on(library, message).suggestions
    )


def test_a_folder_is_found_across_languages(library):
    texts = {
        "A": "Your invoice is attached. Please pay the amount due by bank transfer.",
        "B": "Your flight departs tomorrow. Check in online and find your gate at the airport.",
        "C": "The doctor confirmed your appointment at the hospital for a blood test.",
    }
    add_mail(library, {path: [mail("", text, f"{path}@{path}.example")] for path, text in texts.items()})
    new = [
        "Ihre Rechnung: bitte den Betrag überweisen",
        "Votre vol part demain de l'aéroport",
        "Врач ждёт вас в больнице",
    ]
    ids = add_mail(library, {"Inbox": [mail("", text, "x@y.example") for text in new]})
    assert [verdict_on(library, each).suggestions[0].folder for each in ids] == [
        folder(library, p).id for p in texts
    ]


def test_misfiled_mail_is_found_until_the_user_says_that_it_is_right(library, command):
    add_history(library)
    add_mail(library, {"Lone": [about("Money", random.Random(3))]})
    [stray] = add_mail(library, {"Choir": [about("Money", random.Random(4))]})
    [row] = command("suggest", "--misfiled", "--json")
    assert (row["id"], row["folders"], row["suggestions"][0]["folder"]) == (stray, ["Choir"], "Money")
    confirm_folder(library, [stray])
    assert Suggester(library).misfiled(1) == []
