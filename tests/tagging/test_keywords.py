import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mailassist.tagging.keywords import keywords
from mailassist.tagging.words import Rarity


def found(body, subject="", rarity=None):
    return keywords(subject, body, rarity or Rarity())


def test_phrases_are_shown_as_written():
    body = "I have two tickets for the Golden State Warriors on Friday. Shall we meet at the Chase Center?"
    assert {"Golden State Warriors", "Chase Center"} <= set(found(body))


def test_a_plural_or_a_part_of_a_keyword_is_not_another_keyword():
    shown = found("The boiler service is due. Boiler services cost more now. Book the boiler service.")
    assert sum("boiler" in keyword.lower() for keyword in shown) == 1


def test_words_all_over_the_library_give_way():
    body = "We discussed the zorblat. We discussed the quindle."
    for everywhere, other in [("zorblat", "quindle"), ("quindle", "zorblat")]:
        assert found(body, rarity=Rarity.count([everywhere] * 200))[0] == other


@pytest.mark.parametrize(
    ("body", "wanted", "stop_words"),
    [
        (
            "Anbei die Rechnung für den Umzug, die wir noch nicht bezahlt haben.",
            "Rechnung",
            "die für den wir",
        ),
        ("Voici la facture pour l'appartement que nous avons loué.", "appartement", "la pour que nous"),
        ("Te envío la factura para el seguro que no hemos pagado.", "factura", "la para el que"),
        ("Мы отправили вам договор, и он уже у вас на почте.", "договор", "мы вам уже на"),
        ("请把合同和发票给我们。", "合同", "请 把 和 我们"),
        ("明日の会議でプロジェクトについて話します。", "プロジェクト", "の で について"),
    ],
)
def test_other_languages(body, wanted, stop_words):
    shown = found(body)
    assert wanted in shown
    assert not set(stop_words.split()) & {word.lower() for keyword in shown for word in keyword.split()}


def test_dates_chatter_and_lone_verbs_are_no_keywords():
    assert found("Howdy, I finally did find it, on 12 NOV at 10:00 GMT: the trombone.") == ["trombone"]


def test_a_language_without_a_list_loses_its_commonest_words():
    assert set(found("Hotelli on hyvä, mutta lasku ei ole maksettu.")) == {"Hotelli", "lasku", "maksettu"}


def test_a_foreign_stop_word_is_a_word_in_english():
    assert "war" in found("They wrote about the war, and what the war did to us.")


@pytest.mark.parametrize("body", ["", " \n", "ok, thanks!", "12:30 555-0100", "https://example.org/a"])
def test_nothing_to_say(body):
    assert found(body, "Re: Fwd:") == []


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text(), st.text() | st.text("ab AB'.-@:>\n的会議é1"))
def test_any_text_gives_distinct_keywords(subject, body):
    shown = found(body, subject)
    assert len(set(shown)) == len(shown) <= 5
    assert all(keyword and "\n" not in keyword for keyword in shown)


def test_keywords_import_nothing_heavy():
    code = "import sys, mailassist.tagging.keywords; print({'numba', 'sklearn', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
