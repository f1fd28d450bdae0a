import random

import numpy as np
import pytest

from mailassist.records import Chooser
from mailassist.services.filing import file_messages, undo
from mailassist.services.folders import create_folder, rename_folder
from mailassist.services.suggestions import Suggester
from mailassist.services.training import is_stale, last_trained, load_embeddings, train
from mailassist.store import folders as stored
from mailassist.store.library import Library
from tests.mailboxes import TOPICS, about, add_mail, filed_by_topic, folder, mail

pytestmark = pytest.mark.usefixtures("repeatable_training")


@pytest.fixture
def filed(library):
    return add_mail(library, filed_by_topic())


@pytest.fixture
def suggester(library, filed):
    train(library)
    return Suggester(library)


def arrive(library, *messages, account="Local"):
    return add_mail(library, {"Inbox": messages}, account)


def path_of(suggester, suggestion):
    return stored.folder_by_id(suggester._library, suggestion.folder).path


def paths(suggester, message):
    found = suggester.suggest([message])[message].suggestions
    return [path_of(suggester, suggestion) for suggestion in found]


def best(suggester, message):
    return suggester.suggest([message])[message].suggestions[0]


def kayak(number):
    return mail(
        f"Kayak outing {number}", "Bring a paddle and a spray skirt to the slipway.", "cox@river.example"
    )


@pytest.mark.parametrize("trained", [False, True])
def test_a_stranger_is_filed_by_what_they_write(library, filed, trained):
    if trained:
        train(library)
    for topic in TOPICS:
        [message] = arrive(library, about(topic, random.Random(1), sender="new@elsewhere.example"))
        ranked = Suggester(library).suggest([message])[message].suggestions
        assert ranked[0].folder == folder(library, topic).id
        assert set(ranked[0].reason.rpartition(": ")[2].split(", ")) <= set(TOPICS[topic].split())
        confidences = [each.confidence for each in ranked]
        assert len(ranked) == 3 and confidences == sorted(confidences, reverse=True) and sum(confidences) <= 1


@pytest.mark.parametrize(
    "texts",
    [
        (
            "Die Rechnung für März ist überfällig",
            "Unser Flug nach München startet früh",
            "Überfällig: Rechnung",
        ),
        ("Счёт за март не оплачен", "Наш рейс вылетает утром", "Ваш счёт оплачен"),
        ("三月的发票还没有付款", "我们的航班早上起飞", "请尽快为发票付款"),
    ],
)
def test_other_languages(library, texts):
    money, travel, new = texts
    add_mail(library, {"A": [mail(money, money)], "B": [mail(travel, travel)]})
    [message] = arrive(library, mail(new, new))
    assert paths(Suggester(library), message)[0] == "A"


def test_a_filing_changes_the_next_suggestion_and_undo_takes_it_back(library, suggester):
    first, second = arrive(library, kayak(1), kayak(2))
    before = suggester.suggest([second])[second].suggestions
    elsewhere = before[2].folder
    file_messages(library, [(first, elsewhere)])
    assert best(suggester, second).folder == elsewhere
    undo(library)
    after = suggester.suggest([second])[second].suggestions
    assert [(each.folder, each.reason) for each in after] == [(each.folder, each.reason) for each in before]
    assert [each.confidence for each in after] == pytest.approx(
        [each.confidence for each in before], abs=1e-4
    )


def test_a_correction_replaces_the_lesson(library, suggester):
    first, second = arrive(library, kayak(1), kayak(2))
    for path in ("Money", "Choir"):
        file_messages(library, [(first, folder(library, path).id)])
        assert paths(suggester, second)[0] == path


def test_it_follows_another_process_and_a_restart(library, suggester):
    first, second = arrive(library, kayak(1), kayak(2))
    suggester.suggest([second])
    with Library(library.folder) as other:
        file_messages(other, [(first, create_folder(other, 1, "Boats").id)])
    assert paths(suggester, second)[0] == paths(Suggester(library), second)[0] == "Boats"


def test_an_empty_folder_is_suggested_by_its_name(library, suggester):
    [message] = arrive(library, kayak(1))
    create_folder(library, 1, "Sport/Kayaks")
    create_folder(library, 1, "Sport/Tennis")
    suggestion = best(suggester, message)
    assert (path_of(suggester, suggestion), suggestion.reason) == (
        "Sport/Kayaks",
        "“kayaks”, from the folder's name, is in the subject",
    )


def test_a_renamed_folder_keeps_its_lessons(library, suggester):
    [message] = arrive(library, about("Choir", random.Random(1)))
    rename_folder(library, folder(library, "Choir"), "Thursdays")
    assert paths(suggester, message)[0] == "Thursdays"


def test_a_reply_follows_its_thread(library, suggester):
    add_mail(library, {"Travel": [mail("Question", "Shall we?", message_id="<root@x>")]})
    [reply] = arrive(library, mail("Answer", "Yes.", "bob@else.example", references="<root@x>"))
    suggestion = best(suggester, reply)
    assert (path_of(suggester, suggestion), suggestion.reason) == (
        "Travel",
        "The rest of this thread is here",
    )


def test_reasons_count_messages_truly(library):
    def note(number):
        return mail(f"Note {number}", "Text", "cox@river.example", f"crew{number}@example.org")

    twice = note(0)
    add_mail(library, {"A": [twice, *map(note, range(1, 11))], "B": [twice, note(11)], "C": [mail()]})
    [message] = arrive(library, note(12))
    assert best(Suggester(library), message).reason == "11 of 12 from this sender are here"


def test_a_list_is_followed_whoever_writes(library, suggester):
    posts = [
        mail(f"Post {n}", f"word{n}", f"p{n}@d{n}.example", f"t{n}@x", list_id="<l.example>")
        for n in range(5)
    ]
    add_mail(library, {"Choir": posts[:4]})
    [message] = arrive(library, posts[4])
    assert best(suggester, message)[::2] == (folder(library, "Choir").id, "4 of 4 from this list are here")


def test_special_and_excluded_folders_are_never_suggested(library, suggester):
    special = ["Sent", "Drafts", "Trash", "Trash/Old", "Junk", "Private/Boats"]
    add_mail(library, {path: [kayak(1), kayak(2)] for path in [*special, "Private"]})
    stored.set_excluded(library, folder(library, "Private").id, True)
    [message] = arrive(library, kayak(3))
    assert set(paths(suggester, message)) < set(TOPICS)


def test_a_pin_comes_first(library, suggester):
    [message] = arrive(library, about("Choir", random.Random(1), sender="Boss@Example.org"))
    stored.pin(library, "boss@example.org", folder(library, "Money"))
    assert paths(suggester, message)[:2] == ["Money", "Choir"]
    assert best(suggester, message).sure


def test_only_the_messages_own_account_is_suggested(library, suggester):
    add_mail(library, {"Other": [mail()]}, "Work")
    [message] = arrive(library, about("Choir", random.Random(1)), account="Work")
    assert paths(suggester, message) == ["Other"]


def test_automatic_filings_teach_nothing(library, suggester):
    first, second = arrive(library, kayak(1), kayak(2))
    before = suggester.suggest([second])[second].suggestions
    file_messages(library, [(first, before[2].folder)], chooser=Chooser.AUTOMATIC)
    assert paths(suggester, second) == [path_of(suggester, each) for each in before]


def test_a_filed_message_is_not_its_own_evidence(library, suggester):
    [misfiled] = add_mail(library, {"Money": [about("Garden", random.Random(1))]})
    assert paths(suggester, misfiled)[0] == "Garden"


def test_no_folders(library):
    assert train(library) == 0
    [message] = arrive(library, b"From: a@b\n\n")
    train(library)
    assert Suggester(library).suggest([message, 999]).keys() == {message}


@pytest.mark.parametrize("others", [{}, {"Money": 3, "Travel": 3}])
def test_a_lone_or_huge_folder_is_not_sure_of_everything(library, others):
    chance = random.Random(0)
    sizes = others | {"Garden": 150}
    add_mail(library, {topic: [about(topic, chance) for _ in range(size)] for topic, size in sizes.items()})
    train(library)
    suggester = Suggester(library)
    unrelated, *related = arrive(library, kayak(1), *(about(topic, chance) for topic in sizes))
    assert not best(suggester, unrelated).sure
    assert [paths(suggester, message)[0] for message in related] == list(sizes)
    assert best(suggester, related[-1]).sure


def test_training_is_due_as_mail_accumulates_and_then_knows_new_people(library, filed):
    assert is_stale(library) and last_trained(library) is None
    train(library)
    arrive(library, kayak(0))
    assert not is_stale(library)
    arrive(library, *map(kayak, range(60)))
    assert is_stale(library)
    train(library)
    embeddings = load_embeddings(library)
    assert "cox@river.example" in embeddings.people.index and "paddle" in embeddings.words.index
    assert np.isfinite(embeddings.words.matrix).all()


@pytest.mark.parametrize("name", ["meaning", "folders-1"])
def test_a_damaged_model_is_rebuilt(library, suggester, name):
    [message] = arrive(library, about("Choir", random.Random(1)))
    model = library.folder / "models" / f"{name}.npz"
    model.write_bytes(model.read_bytes()[:1000])
    assert paths(suggester, message)[0] == "Choir"
    assert is_stale(library)
