from collections import Counter
from importlib.resources import files

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from building.tag_glossary import glossary_terms
from building.tag_scorer import fit_scorer, label_matrix, tag_vectors
from mailassist.embeddings.multilingual import shipped_table
from mailassist.tagging.clues import clues_of
from mailassist.tagging.scorer import shipped_scorer
from mailassist.tagging.tagger import MAX_TAGS, read_messages, readings
from mailassist.tagging.taxonomy import taxonomy

HOME_MAIL = {
    "basketball": ("Warriors game", "I have two tickets to the Warriors game on Thursday. Are you in?"),
    "flight": (
        "Check in for Oslo",
        "Your flight departs at 7:05. Add a checked bag and get your boarding pass.",
    ),
    "receipt": ("Thanks for your purchase", "Here is your receipt. Subtotal $20.00, paid with your card."),
    "dentist": ("Reminder", "The hygienist will see you on Monday, and the dentist will check that molar."),
    "school": (
        "Trip on Friday",
        "Please return the permission slip to your child's teacher with the homework.",
    ),
    "sign-in code": ("Your verification code", "Use 771204 to sign in. Never share your password."),
    "delivery": ("On its way", "The courier will bring your parcel on Tuesday. Track it with this number."),
    "booking": ("Confirmed", "Your reservation for two guests is confirmed. The booking reference is K4."),
    "service notice": ("Sunday night", "Expect an outage of an hour while we carry out planned maintenance."),
    "classifieds": ("Moving sale", "Sofa $90, table $40, both in good condition. Make me an offer."),
    "job interview": ("Interview on Tuesday", "Our recruiter would like to book a phone screen with you."),
    "banking": ("Statement ready", "The statement for your savings account is in online banking."),
}


def tags(subject, body=""):
    return read_messages([(subject, body)])[0].tags


@pytest.mark.parametrize("tag", HOME_MAIL)
def test_home_mail_gets_its_tag(tag):
    assert tag in tags(*HOME_MAIL[tag])


def test_a_tag_names_the_words_that_led_to_it():
    found = tags(*HOME_MAIL["basketball"])
    assert found["basketball"] == ["Warriors"]
    assert list(found).index("basketball") < list(found).index("sport")


@pytest.mark.parametrize(
    ("tag", "text"),
    [
        ("music", "The saxophone, trombone and clarinet carry the melody over the cello."),
        ("space", "Jupiter, Saturn and Neptune shine beside the nebula in that constellation."),
        ("food", "We had aubergine, lentils, mozzarella and anchovies with basil."),
    ],
)
def test_words_outside_every_cue_list_lead_to_a_tag(tag, text):
    assert not clues_of("", text).hits
    assert all(word in text for word in tags("", text)[tag])


def test_a_name_that_is_also_a_word_needs_its_capital():
    assert "basketball" not in tags("", "The ancient warriors of the empire fought with bronze spears.")
    assert "payment" in tags("", "i sent the money by paypal, let me know when the payment arrives")


def test_signatures_and_disclaimers_give_no_tags():
    footer = (
        "\n\nRegards,\nAda Byrne\nAttorney, Byrne Law Firm\n\nThis message is confidential and may be legally"
        " privileged. If you are not the intended recipient, tell our lawyer."
    )
    subject, body = HOME_MAIL["basketball"]
    assert "legal" not in tags(subject, body + footer)


@pytest.mark.parametrize(
    ("tag", "text"),
    [
        ("invoice", "Anbei die Rechnung für März. Bitte überweisen Sie den Betrag bis Freitag."),
        ("flight", "Votre vol pour Lisbonne est retardé. Présentez-vous à l'aéroport avec vos bagages."),
        ("hotel", "Hotelli on varattu kahdeksi yöksi, ja huone on valmis kello kolme."),
        ("concert", "Tiket konser sudah dipesan, bandnya mulai bermain jam delapan."),
        ("dentist", "Váš zubař vás čeká v pondělí, podívá se na ten bolavý zub."),
        ("soccer", "Наша футбольная команда забила два гола в финале чемпионата."),
        ("hotel", "您的酒店已经预订，房间在三楼。"),
        ("meeting", "明日の会議は十時からです。議題を確認してください。"),
        ("school", "اجتماع المعلمين في المدرسة يوم الأحد لمناقشة واجبات التلاميذ"),
    ],
)
def test_other_languages_get_the_same_tags_with_their_own_words_as_reasons(tag, text):
    assert not clues_of("", text).in_english
    assert all(word in text for word in tags("", text)[tag])


@pytest.mark.parametrize("text", ["", "12345 67890"])
def test_mail_without_words_gets_none(text):
    (reading,) = read_messages([("", text)])
    assert reading.tags == {}
    assert not reading.likeness.any()


def test_a_batch_gives_the_same_tags_as_single_messages():
    texts = [("Facture", "Merci de payer la facture."), *HOME_MAIL.values()]
    assert [reading.tags for reading in read_messages(texts)] == [tags(*text) for text in texts]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text(), st.lists(st.text() | st.sampled_from([" the flight to ", " Red\nHat ", " tax return "])))
def test_any_text_gives_a_few_known_tags_with_reasons(subject, pieces):
    found = tags(subject, "".join(pieces))
    assert len(found) <= MAX_TAGS
    assert found.keys() <= {topic.name for topic in taxonomy()}
    assert all(because and all(len(word.splitlines()) == 1 for word in because) for because in found.values())


def test_the_taxonomy_names_each_tag_once():
    names = Counter(topic.name for topic in taxonomy())
    assert len(names) > 300
    assert max(names.values()) == 1


def test_the_shipped_models_were_built_from_this_taxonomy_and_lexicon():
    assert np.allclose(tag_vectors(), shipped_scorer(True).tag_vectors, atol=1e-3)


def test_the_glossary_was_built_from_this_taxonomy_and_table():
    with (files("mailassist_models") / "tag-glossary.npz").open("rb") as file, np.load(file) as arrays:
        assert arrays["terms"].tobytes().decode().splitlines() == glossary_terms()
        assert len(arrays["nearest"]) == len(shipped_table())


def test_fitting_learns_a_tag_that_no_cue_gives():
    examples = {
        "golf": "zebra giraffe antelope",
        "flight": "flight airport airline",
        "taxes": "tax return IRS",
    }
    texts = [f"the {words} of {day}" for words in examples.values() for day in range(30)]
    batch = [clues_of("", text) for text in texts]
    fits = label_matrix([[tag] for tag in examples for _ in range(30)])
    scorer = fit_scorer(batch, fits, np.arange(len(batch)) % 2, shipped_scorer(True).tag_vectors)
    assert "golf" in readings(batch[:1], scorer)[0].tags
