import pytest

from mailassist.errors import UserError
from mailassist.mail.parsing import parse_message
from mailassist.progress import Cancelled
from mailassist.services import tags as tag_updates
from mailassist.services.accounts import remove_account
from mailassist.services.tags import (
    Describer,
    Tag,
    add_tag,
    ban_tag,
    banned_tags,
    remove_tag,
    rename_tag,
    tag_counts,
    tagged_ids,
    update_tags,
)
from mailassist.store.library import Library
from mailassist.store.mail import original
from mailassist.store.migrate import MIGRATIONS
from tests.mailboxes import add_mail, mail

GAME = ("Warriors game", "I have two tickets to the Warriors game on Thursday. Are you in?")
NEXT_GAME = ("Another Warriors game", "There are tickets left for the Warriors game on Sunday.")
FLIGHT = ("Check in for Oslo", "Your flight departs at 7:05. Get your boarding pass before the airport.")
HOTEL = ("Your hotel", "Your stay at the hotel is confirmed: a double room for two nights.")


@pytest.fixture
def ids(library):
    texts = (GAME, FLIGHT, HOTEL)
    return add_mail(
        library, {"Inbox": [mail(*text, sender=f"{n}@example.org") for n, text in enumerate(texts)]}
    )


@pytest.fixture(params=["stored", "not yet stored"])
def game(request, library, ids):
    if request.param == "stored":
        update_tags(library)
    return ids[0]


def tags(library, message, describer=None):
    return (describer or Describer(library)).tags(message, parse_message(original(library, message)))


def names(library, message, describer=None):
    return [tag.name for tag in tags(library, message, describer)]


def counts(library):
    return {count.name: (count.parent, count.messages) for count in tag_counts(library)}


def test_stored_tags_are_those_shown_before(library, ids):
    before = [tags(library, message) for message in ids]
    assert Tag("basketball", ("sport",), ("Warriors",)) in before[0]
    assert (update_tags(library), update_tags(library)) == (3, 0)
    assert [tags(library, message) for message in ids] == before


def test_a_parent_lists_and_counts_its_children_newest_first(library, ids):
    update_tags(library)
    assert tagged_ids(library, " Travel ") == [ids[2], ids[1]]
    assert counts(library).items() >= {"travel": (None, 2), "flight": ("travel", 1)}.items()
    assert tagged_ids(library, "no such tag") == []


def test_edits_show_at_once_and_outlive_tagging_again(library, game):
    describer = Describer(library)
    with Library(library.folder) as elsewhere:
        add_tag(elsewhere, [game], "Night  out")
        remove_tag(elsewhere, [game], "basketball")
    for _ in range(2):
        assert tags(library, game, describer)[0] == Tag("Night out", (), ())
        assert "basketball" not in names(library, game, describer)
        assert tagged_ids(library, "night out") == [game]
        assert tagged_ids(library, "basketball") == []
        update_tags(library, again=True)


def test_a_removed_parent_is_not_inherited(library, game):
    remove_tag(library, [game], "sport")
    update_tags(library)
    assert tagged_ids(library, "sport") == []
    assert counts(library)["basketball"] == (None, 1)


def test_an_added_tag_brings_its_parents(library, game):
    add_tag(library, [game], "DOGS")
    assert tagged_ids(library, "animals") == [game]
    remove_tag(library, [game], "dogs")
    assert not counts(library).keys() & {"dogs", "pets", "animals"}


def test_edits_carry_over_to_similar_mail_only(library, game):
    add_tag(library, [game], "Night out")
    remove_tag(library, [game], "tickets")
    similar, other = add_mail(library, {"Inbox": [mail(*NEXT_GAME), mail(*FLIGHT, sender="0@example.org")]})
    for _ in range(2):
        assert tags(library, similar)[0].name == "Night out"
        assert tags(library, similar)[0].because
        assert "tickets" not in names(library, similar)
        assert "Night out" not in names(library, other)
        update_tags(library)


def test_an_edit_reaches_the_sender_s_earlier_mail(library):
    earlier, later = add_mail(library, {"Inbox": [mail(*GAME), mail(*NEXT_GAME)]})
    update_tags(library)
    add_tag(library, [later], "Night out")
    assert update_tags(library) == 1
    assert tagged_ids(library, "Night out") == [later, earlier]


def test_a_rename_holds_for_old_and_new_mail(library, game):
    rename_tag(library, "sport", "Games")
    rename_tag(library, "basketball", "Hoops")
    rename_tag(library, "hoops", "HOOPS")
    (new,) = add_mail(library, {"Inbox": [mail(*NEXT_GAME)]})
    update_tags(library)
    assert Tag("HOOPS", ("games",), ("Warriors",)) in tags(library, game)
    assert tagged_ids(library, "games") == tagged_ids(library, "hoops") == [new, game]
    assert not counts(library).keys() & {"sport", "basketball"}


@pytest.mark.parametrize(("old", "new"), [("hotel", "flight"), ("travel", "flight"), ("flight", "travel")])
def test_a_merge_counts_each_message_once(library, ids, old, new):
    update_tags(library)
    rename_tag(library, old, new)
    merged = counts(library)
    assert merged[new][1] == 2
    assert old not in merged
    update_tags(library, again=True)
    assert counts(library) == merged


def test_a_renamed_tag_of_the_user_s_keeps_its_messages(library, game):
    add_tag(library, [game], "Night out")
    rename_tag(library, "night out", "Evenings")
    update_tags(library, again=True)
    assert tagged_ids(library, "Evenings") == [game]


def test_a_rename_keeps_the_counts_and_owes_nothing_to_an_earlier_tag_of_that_name(library, ids):
    update_tags(library)
    add_tag(library, [ids[1]], "trips")
    remove_tag(library, [ids[1]], "trips")
    rename_tag(library, "travel", "trips")
    renamed = counts(library)
    assert (renamed["trips"], renamed["flight"]) == ((None, 2), ("trips", 1))
    update_tags(library, again=True)
    assert counts(library) == renamed


def test_a_ban_hides_a_tag_everywhere_until_lifted(library, game):
    ban_tag(library, "Sport")
    update_tags(library)
    assert banned_tags(library) == ["sport"]
    assert Tag("basketball", (), ("Warriors",)) in tags(library, game)
    assert "sport" not in [*names(library, game), *counts(library)]
    assert tagged_ids(library, "sport") == []
    ban_tag(library, "sport", banned=False)
    assert tagged_ids(library, "sport") == [game]


@pytest.mark.parametrize("name", ["", "  ", "x" * 61, 'say "hi"', "bell\a", "\udc80"])
def test_a_bad_name_is_refused(library, ids, name):
    with pytest.raises(UserError, match="name"):
        add_tag(library, ids, name)


def test_an_unknown_message_changes_nothing(library, ids):
    with pytest.raises(UserError, match="no message 99"):
        add_tag(library, [*ids, 99], "Mine")
    assert tag_counts(library) == []


def test_cancelling_keeps_the_newest_and_goes_on_later(library, ids, monkeypatch):
    def cancel(stage, done, total):
        if done:
            raise Cancelled

    monkeypatch.setattr(tag_updates, "_BATCH_MESSAGES", 1)
    with pytest.raises(Cancelled):
        update_tags(library, cancel)
    assert tagged_ids(library, "travel") == [ids[2]]
    assert update_tags(library) == 2


def test_processes_give_the_same_tags(library, ids, monkeypatch):
    before = [tags(library, message) for message in ids]
    monkeypatch.setattr(tag_updates, "_WORTH_PROCESSES", 1)
    assert update_tags(library) == 3
    assert [tags(library, message) for message in ids] == before


def test_removing_an_account_removes_its_tags(library, game):
    add_tag(library, [game], "Mine")
    remove_account(library, 1)
    assert tag_counts(library) == []


def test_telling_tags_are_paths_without_what_most_mail_has(library):
    patches = [mail(f"Compiler bug {n}", "The Python source code gives a traceback.") for n in range(60)]
    *_, game = add_mail(library, {"Inbox": [*patches, mail(*GAME)]})
    [router] = add_mail(library, {"Inbox": [mail("Router", "The wifi router drops my VPN over ethernet.")]})
    update_tags(library)

    def paths(message):
        parsed = parse_message(original(library, message))
        return [tag.path for tag in Describer(library).telling_tags(message, parsed)]

    assert "sport › basketball" in paths(game) and "sport" not in paths(game)
    assert "computer networks" in paths(router)
    assert router in tagged_ids(library, "technology")
    assert "technology" in {count.name for count in tag_counts(library)}
    assert ("computer networks", None, 1) in tag_counts(library, telling=True)
    add_tag(library, [router], "technology")
    assert paths(router)[0] == "technology"


def test_an_upgrade_tags_again_and_keeps_edits_renames_and_bans(library, ids):
    game, flight, hotel = ids
    update_tags(library)
    add_tag(library, [hotel], "mine")
    remove_tag(library, [game], "tickets")
    rename_tag(library, "flight", "planes")
    ban_tag(library, "travel")
    with library.transaction():
        # An earlier version had no "booking", so the user could make a tag of that name.
        library.db.execute("INSERT INTO tag_edits VALUES (NULL, ?, 'Booking', 1)", (game,))
    library.db.executescript(next(each for each in MIGRATIONS if "007_tags" in each.name).read_text())
    assert update_tags(library) == 3
    assert "Booking" in names(library, game) and "tickets" not in names(library, game)
    assert "planes" in names(library, flight) and "travel" not in names(library, flight)
    assert {"mine", "Booking"} <= set(names(library, hotel))
