import pytest

from tests.mailboxes import add_mail, mail


@pytest.fixture
def game(library):
    body = "I have two tickets to the Warriors game on Thursday. Are you in?"
    return add_mail(library, {"Inbox": [mail("Warriors game", body)]})[0]


def test_list_prints_keywords_and_tags(command, game):
    (record,) = command("list", "--full", "--json")
    assert "basketball" in record["tags"]
    assert "Warriors game" in record["keywords"]
    assert f"Tags: {', '.join(record['tags'])}\n" in command("list", "--full").stdout


def test_tags_tags_the_mail_and_prints_a_tree(command, game):
    assert "      1  sport\n      1    basketball\n" in command("tags").stdout
    assert {"tag": "basketball", "parent": "sport", "messages": 1} in command("tags", "--json")
    assert "Tagged 0 messages" in command("tags", "update").stderr
    assert "Tagged 1 message." in command("tags", "update", "--all").stderr


def test_edits(command, game):
    command("tags", "add", "night out", game)
    command("tags", "rename", "basketball", "hoops")
    command("tags", "remove", "tickets", game)
    command("tags", "ban", "events")
    assert command("tags", "why", game).stdout.splitlines()[:2] == [
        "(added by you) → night out",
        "Warriors → hoops → sport",
    ]
    assert not {"tickets", "events"} & {each["tag"] for each in command("tags", "why", game, "--json")}
    assert command("tags", "banned").stdout == "events\n"
    command("tags", "ban", "events", "--undo")
    assert command("tags", "banned", "--json") == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["ban", "nonsense"], "no tag 'nonsense'"), (["why", 7], "no message 7"), (["add", "", 1], "1 to 60")],
)
def test_mistakes_name_their_cause(command, game, arguments, cause):
    assert cause in command("tags", *arguments, fails=True).stderr
