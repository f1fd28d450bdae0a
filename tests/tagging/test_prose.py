import pytest

from mailassist.tagging.prose import MAX_CHARACTERS, bare_subject, prose

SAID = "The roof leaks over the kitchen."


@pytest.mark.parametrize(
    "body",
    [
        f"Hi Ada,\n\n{SAID}\n\nBest regards,\nBo Lindqvist\nHead of Sales, Norrland AB\n+46 8 555 0100",
        f"{SAID}\n-- \nBo, who collects stamps and writes about them at length",
        f"{SAID}\n\nThis email is intended only for the use of the addressee.",
        f"{SAID}\n\nSent from my iPhone",
        f"-----Original Message-----\nFrom: Bo\nTo: a@example.org;\n b@example.org\nSubject: Hello\n\n{SAID}",
        f"On Tue, 5 Mar 2024 at 09:15, Bo <bo@example.org> wrote:\n> {SAID}\n>\n> Cheers,\n> Bo",
        f"Am 05.03.2024 um 09:15 schrieb Bo:\n> {SAID}\n\nViele Grüße\nAda",
        f"{SAID} https://example.org/photos?id=7 bo@example.org",
    ],
)
def test_only_what_is_said_counts(body):
    assert prose(body).strip("| \n") == SAID


def test_early_thanks_is_no_signature():
    assert SAID in prose(f"Thanks!\n\n{SAID}\n")


def test_wrapped_lines_are_joined():
    body = "We should ask the surveyor to have another look at the flat\nroof before winter.\nKeys\nLadder"
    assert prose(body).split("\n") == [body.split("\nKeys")[0].replace("\n", " "), "Keys", "Ladder"]


@pytest.mark.parametrize("piece", ["word ", "a", "a@", "/", "\n", "> ", "-", "Thanks\nx\n"])
def test_huge_bodies_are_cut(piece):
    assert len(prose(piece * 1_000_000)) <= 2 * MAX_CHARACTERS


def test_subject_loses_its_prefixes():
    assert bare_subject("RE: [garden-club] Fwd: AW: Seed swap") == "Seed swap"


def test_a_signature_needs_no_sign_off():
    card = "Ada M. Byrne\nHarbour Energy Ltd\nTel: 020 7946 0000"
    assert prose(f"The valve is fixed.\n\n{card}") == "The valve is fixed."
    assert "Oak Table" in prose("Your order:\n\nOak Table\nTwo Chairs\nTotal 420")


def test_pasted_markup_is_not_prose():
    body = '<FONT size="2">Fresh&nbsp;bread</FONT> <!-- left --> p { color: red; font-size: 9pt }'
    assert prose(body).split() == ["Fresh", "bread", "p"]


def test_an_absurd_character_number_is_left_alone():
    assert prose(f"Bread &#{'9' * 9000};") == "Bread"
