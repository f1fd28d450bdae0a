import random

import pytest

from mailassist.foldering.clustering import list_title
from mailassist.services.filing import accept_proposals, keep, undo
from mailassist.services.folders import create_folder
from mailassist.services.proposals import propose
from mailassist.services.training import train
from tests.mailboxes import TOPICS, about, add_mail, filed_by_topic, folder, mail

pytestmark = pytest.mark.usefixtures("repeatable_training")


def proposed(library, steps=0):
    return {each.name: each for each in propose(library, folder(library, "Inbox").id, steps)}


def mixed(count, **fields):
    """Mail on every topic by turns."""
    chance = random.Random(1)
    return [about(list(TOPICS)[n % len(TOPICS)], chance, **fields) for n in range(count)]


def test_proposals_find_the_topics_and_are_undone_in_one_step(library):
    topics = [add_mail(library, {"Inbox": messages}) for messages in filed_by_topic(each=25).values()]
    train(library)
    inbox = folder(library, "Inbox").id
    proposals = propose(library, inbox)
    assert all(any(set(each.messages) <= set(topic) for topic in topics) for each in proposals)
    assert sum(len(each.messages) for each in proposals) == 100
    assert len({each.name for each in proposals}) == len(proposals) <= 5
    accept_proposals(library, inbox, [proposals[0]._replace(name="Mine"), proposals[1]])
    assert (folder(library, "Mine").size, folder(library, "Inbox").size) == (25, 50)
    undo(library)
    assert folder(library, "Inbox").size == 100


@pytest.mark.parametrize("text", ["", "The same every time."])
def test_mail_that_is_all_alike_needs_no_sorting(library, text):
    add_mail(library, {"Inbox": [mail(text, text) for _ in range(25)]})
    assert proposed(library) == {}


def test_a_list_and_a_bulk_sender_stay_whole_whatever_they_are_about(library):
    listed = add_mail(
        library, {"Inbox": mixed(40, list_id="Our OpenAllotment list <openallotment.example.org>")}
    )
    bulk = mixed(
        24, sender="Parish News <news@parish.example>", list_unsubscribe="<mailto:stop@parish.example>"
    )
    sent = add_mail(library, {"Inbox": bulk})
    add_mail(library, {"Inbox": mixed(60)})
    for steps in (0, 3):
        found = proposed(library, steps)
        assert sorted(found["OpenAllotment"].messages) == listed
        assert [
            set(sent) <= set(each.messages) for each in found.values() if set(sent) & set(each.messages)
        ] == [True]


def test_a_pile_from_one_person_is_still_sorted_by_topic(library):
    add_mail(library, {"Inbox": mixed(100, sender="ada@example.org")})
    groups = [each.messages for each in proposed(library).values()]
    assert sum(map(len, groups)) == 100
    assert all(len({message % len(TOPICS) for message in group}) == 1 for group in groups)


def test_an_existing_folder_comes_first_and_gets_no_twin(library):
    topics = filed_by_topic(each=40)
    add_mail(library, {"Paperwork": topics["Money"][:15], "Allotment": topics["Garden"][:15]})
    money = add_mail(library, {"Inbox": topics["Money"][15:]})
    add_mail(library, {"Inbox": topics["Choir"]})
    train(library)
    first, *others = proposed(library).values()
    assert (first.name, first.exists, sorted(first.messages)) == ("Paperwork", True, money)
    assert [each.exists for each in others] == [False]


def test_an_empty_folder_is_used_if_its_name_means_the_same_in_another_language(library):
    add_mail(library, {"Inbox": filed_by_topic(each=30)["Travel"] + filed_by_topic(each=30)["Choir"]})
    create_folder(library, folder(library, "Inbox").account, "Privat/Reisen")
    assert proposed(library)["Privat/Reisen"].exists


def test_kept_mail_is_left_out_and_fewer_means_fewer(library):
    kept, *_ = add_mail(library, {"Inbox": mixed(100)})
    keep(library, [kept])
    usual = proposed(library)
    assert sum(len(each.messages) for each in usual.values()) == 99
    assert 0 < len(proposed(library, -2)) < len(proposed(library, -1)) < len(usual)


def test_mail_with_nothing_to_name_it_after_gets_no_folder(library):
    chance = random.Random(0)
    noise = ["".join(chance.choices("qxzj", k=9)) for _ in range(30)]
    add_mail(library, {"Inbox": [mail(word, word, sender=f"{word}@example.org") for word in noise]})
    assert proposed(library) == {}


@pytest.mark.parametrize(
    ("list_id", "description", "title"),
    [
        ("alder-street.example.org", "Alder Street neighbours", "Alder Street"),
        ("users.lists.tomcat.example", "", "tomcat users"),
        ("a81f09c2277.mailer.example", "Town notices", "Town notices"),
    ],
)
def test_a_list_is_named_as_people_know_it(list_id, description, title):
    assert list_title(list_id, description) == title


def test_the_command_changes_nothing(library, command):
    ids = add_mail(library, {"Inbox": mixed(30, list_id="<village.example.org>")})
    [record] = command("propose", "--json")
    assert (record["name"], record["exists"], sorted(record["ids"])) == ("Village", False, ids)
    assert "Village" in command("propose", "--folder", "inbox", "--more").stdout
    assert folder(library, "Inbox").size == 30
    assert "Nowhere" in command("propose", "--folder", "Nowhere", fails=True).stderr
