import random

import pytest

from mailassist.services.automatic import measure_precision
from mailassist.services.folders import set_excluded
from mailassist.services.insights import insights, replay
from mailassist.store.folders import last_change
from tests.mailboxes import TOPICS, about, add_mail, filed_by_topic, folder, mail


def test_replay_finds_real_structure_and_changes_nothing(library, command):
    add_mail(library, filed_by_topic(each=40) | {"Late": [mail()]})
    before = last_change(library)
    [result] = command("evaluate", "--json")
    assert (result["protocol"], result["scored"]) == ("replay", 61)  # The first hundred are the warm-up.
    assert result["first_in_folder"] == 1
    assert 60 / 61 >= result["top3"] >= result["top1"] > 0.95
    assert last_change(library) == before and not (library.folder / "models").exists()


def test_with_shuffled_folders_replay_falls_to_chance_and_is_not_sure(library):
    messages = [message for each in filed_by_topic(each=100).values() for message in each]
    random.Random(0).shuffle(messages)
    add_mail(library, {topic: messages[start::4] for start, topic in enumerate(TOPICS)})
    result = insights(library, 1).score
    assert result.top1 == pytest.approx(1 / 4, abs=0.08)
    assert result.sure_share < 0.02


def test_the_order_of_import_gives_nothing_away(library):
    ids = random.Random(0).sample(range(1000), 300)
    same_time = [mail(date=0, message_id=f"<{each:03}@x>") for each in ids]
    add_mail(library, {"A": same_time[:150], "B": same_time[150:]})
    assert insights(library, 1).score.top1 < 0.65


def test_later_mail_changes_no_earlier_outcome(library):
    add_mail(library, filed_by_topic(each=30))
    early = replay(library, 1)
    add_mail(library, filed_by_topic(each=5, seed=1) | {"Compost": [mail()], "Inbox": [mail()] * 3})
    again = replay(library, 1)[: len(early)]
    assert [each.ranked for each in again] == [each.ranked for each in early]
    assert [each.confidence for each in again] == pytest.approx([each.confidence for each in early], abs=0.02)
    assert [each.message for each in replay(library, 1, newest=21)] == [
        each.message for each in replay(library, 1)[-21:]
    ]


def test_the_paper_protocol_gives_its_whole_table(library, command):
    add_mail(library, filed_by_topic(each=10) | {"Tiny": [mail(), mail()], "Sent": [mail()]})
    rows = command("evaluate", "--protocol", "paper", "--json")
    assert {(row["set"], row["messages"]) for row in rows} == {("Set1", 42), ("Set2", 40)}
    assert len({(row["set"], row["learner"], row["features"]) for row in rows}) == 2 * (3 * 4 + 1)
    assert min(row["accuracy"] for row in rows) > 0.7


@pytest.mark.parametrize("protocol", ["replay", "paper"])
def test_too_little_mail_is_refused(library, command, protocol):
    add_mail(library, {"A": [mail()]})
    assert "too little filed mail" in command("evaluate", "--protocol", protocol, fails=True).stderr


def test_insights_show_which_folders_get_confused(library):
    add_mail(library, filed_by_topic(each=35))
    add_mail(library, {"Money": [about("Garden", random.Random(1))]})
    found = insights(library, 1)
    assert [(each.filed_in.path, each.suggested.path, each.messages) for each in found.confusions] == [
        ("Money", "Garden", 1)
    ]
    assert (
        sum(each.messages for each in found.over_time) == sum(each.messages for each in found.by_folder) == 41
    )
    assert {each.folder.path for each in found.by_folder if each.top1 < 1} == {"Money"}


@pytest.mark.parametrize("elsewhere", ["Private", "Trash", "Archive", "Inbox", "new folders"])
def test_a_sure_suggestion_for_mail_that_went_anywhere_else_is_a_miss(library, elsewhere):
    chance = random.Random(2)
    add_mail(library, filed_by_topic(each=40) | {"Private": [mail()]})
    set_excluded(library, [folder(library, "Private")], True)
    strays = [about("Garden", chance) for _ in range(2)]
    add_mail(
        library, {"A": strays[:1], "B": strays[1:]} if elsewhere == "new folders" else {elsewhere: strays}
    )
    add_mail(library, {"Money": [about("Money", chance) for _ in range(4)]})
    precision = measure_precision(library, 1)[folder(library, "Garden").id]
    assert precision.filed - precision.right >= 1
    found = insights(library, 1)
    assert found.score.scored + found.score.unfiled == 67
    assert found.score.sure_right < 1
    assert "Garden" in {each.suggested.path for each in found.confusions}


def test_mail_accepted_in_bulk_is_not_scored(library, command):
    add_mail(library, filed_by_topic(each=40))
    before = insights(library, 1).score
    add_mail(library, {"Inbox": [each for some in filed_by_topic(each=5, seed=1).values() for each in some]})
    assert command("file", "--sure", "--json")
    assert insights(library, 1).score == before
