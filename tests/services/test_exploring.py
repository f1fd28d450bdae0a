"""People and similar messages."""

import random

import pytest

from mailassist.services.people import People
from mailassist.services.proposals import propose
from mailassist.services.similar import similar_messages
from mailassist.services.training import train
from tests.mailboxes import TOPICS, about, add_mail, filed_by_topic, folder, mail, paths_of

pytestmark = pytest.mark.usefixtures("repeatable_training")


@pytest.fixture
def trained(library):
    add_mail(library, filed_by_topic(each=60))
    train(library)
    return library


def test_a_profile_and_the_map(trained):
    people = People(trained)
    profile = people.profile("Nedrag0@nedrag.example")
    assert [(each.path, count) for each, count in profile.folders] == [("Garden", profile.person.messages)]
    assert {person.address for person, _ in profile.similar[:2]} == {
        f"nedrag{n}@nedrag.example" for n in (1, 2)
    }
    assert set(profile.words[:3]) < set(TOPICS["Garden"].split())
    assert people.profile("nobody@example.org")[1:] == ([], [], [])
    points = people.map()
    assert len(points) == 13 and all(0 <= point.x <= 1 and 0 <= point.y <= 1 for point in points)


def test_similar_messages_include_mail_that_came_after_the_training(trained):
    chance = random.Random(1)
    first, second = add_mail(trained, {"Choir": [about("Choir", chance), about("Choir", chance)]})
    similar = similar_messages(trained, first, count=61)
    assert second in similar and first not in similar
    assert {path for message in similar[:20] for path in paths_of(trained, message)} == {"Choir"}


def test_before_any_training(library):
    [message] = add_mail(library, {"Inbox": [mail()]})
    assert People(library).map() == []
    assert propose(library, folder(library, "Inbox").id) == []
    assert similar_messages(library, message) == []


def test_similar_messages_cross_languages_without_training(library):
    texts = [
        "Ihre Rechnung: bitte den Betrag überweisen",
        "Your invoice: please pay the amount",
        "Flight to Rome",
    ]
    german, english, _ = add_mail(library, {"Inbox": [mail("", text) for text in texts]})
    assert similar_messages(library, german) == [english]
