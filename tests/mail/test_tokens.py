import pytest

from mailassist.mail.tokens import ADDRESS, DATE, PHONE, TIME, URL, tokenize

SPELLINGS = {
    URL: ["https://example.org/a?b=1&c=2", "www.example.org/x"],
    DATE: [
        "2024-03-05",
        "03/05/2024",
        "5.3.24",
        "March 5th, 2024",
        "5 March 2024",
        "5. März 2024",
        "5 марта 2024",
        "2024年3月5日",
    ],
    TIME: ["09:15", "9:15:30 PM", "9am", "14 Uhr", "14h30"],
    ADDRESS: ["1400 Smith Street", "221b Baker St", "Hauptstraße 12", "ул. Ленина, д. 5", "12 rue des Lilas"],
    PHONE: ["(713) 555-0142", "713-555-0142", "+49 30 5550 1234", "020 7946 0958", "+7 (495) 555-01-23"],
}


@pytest.mark.parametrize(("symbol", "text"), [(s, t) for s, texts in SPELLINGS.items() for t in texts])
def test_each_becomes_one_symbol(symbol, text):
    assert tokenize(f"see: {text} , thanks") == ["see", symbol, "thanks"]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Grüße aus KÖLN", ["grüsse", "aus", "köln"]),
        ("Ko\u0308ln", ["köln"]),
        ("Счёт за квартал!", ["счёт", "за", "квартал"]),
        ("周五的会议ok", ["周五", "五的", "的会", "会议", "ok"]),
        ("नमस्ते दुनिया", ["नमस्ते", "दुनिया"]),
        ("deal 98-1234, 3 of the way", ["deal", "98", "1234", "3", "of", "the", "way"]),
        ("______ " + "x" * 100, []),
    ],
)
def test_words_in_any_script(text, tokens):
    assert tokenize(text) == tokens
