from datetime import datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mailassist.errors import UserError
from mailassist.services.search import Searcher, term_for
from mailassist.services.tags import add_tag
from mailassist.store.mail import summaries
from tests.mailboxes import add_mail, mail


def on(*day):
    return datetime(*day).timestamp()


@pytest.fixture
def find(library):
    add_mail(
        library,
        {
            "Inbox": [
                mail(
                    "Lunch",
                    "green tea and cake",
                    "José Núñez <jose@cafe.example>",
                    date=on(2026, 3, 15, 23, 59),
                ),
                mail(
                    "Tea", "a green field", "ann@farm.example", to="jose@cafe.example", date=on(2026, 3, 16)
                ),
            ],
            "Work/Big Plans": [
                mail("会议", "明天的会议记录 Привет", "joann@farm.example", date=on(2025, 12, 31))
            ],
            "Workshop": [mail("Saw", "C++ and NEAR misses at 50%", date=on(2024, 1, 1))],
        },
    )
    searcher = Searcher(library)
    return lambda query, **how: [each.subject for each in summaries(library, searcher.search(query, **how))]


@pytest.mark.parametrize(
    ("query", "subjects"),
    [
        ("GREEN tea", ["Tea", "Lunch"]),
        ('"green tea"', ["Lunch"]),
        ("“green tea”", ["Lunch"]),
        ("green -cake", ["Tea"]),
        ("subject:tea", ["Tea"]),
        ("jose", ["Tea", "Lunch"]),
        ("from:jose", ["Lunch"]),
        ('from:"JOSE NUNEZ"', ["Lunch"]),
        ("from:@farm.example", ["Tea", "会议"]),
        ("from:ann@farm.example", ["Tea"]),
        ("from:%", []),
        ("folder:work", ["会议"]),
        ("folder:wor", ["会议", "Saw"]),
        ('folder:"big plans"', ["会议"]),
        ("-folder:inbox", ["会议", "Saw"]),
        ("folder:nowhere", []),
        ("date:2026-03-15", ["Lunch"]),
        ("date:2025-12", ["会议"]),
        ("date:2024..2025", ["会议", "Saw"]),
        ("after:2026-03-16", ["Tea"]),
        ("before:2026 after:2025", ["会议"]),
        ("has:attachment", []),
        ("议记", ["会议"]),
        ("привет", ["会议"]),
        ("c++ NEAR 50% (", ["Saw"]),
        ("gre", []),
        ("from:", []),
        ("* ^ -", []),
        ("gre*", ["Tea", "Lunch"]),
        ("cake OR field", ["Tea", "Lunch"]),
        ("green cake OR misses", ["Lunch"]),
        ("(green cake) OR misses", ["Lunch", "Saw"]),
        ("green AND NOT cake", ["Tea"]),
        ("-(cake OR field)", ["会议", "Saw"]),
        ("from:(jose OR joann)", ["Lunch", "会议"]),
        ("cake OR folder:workshop", ["Lunch", "Saw"]),
        ("to:jos", ["Tea"]),
        ("to:ann@farm.example", []),
        ("is:unread", []),
        ("is:read tea", ["Tea", "Lunch"]),
        ("green:tea", ["Lunch"]),
    ],
)
def test_queries(find, query, subjects):
    assert find(query) == subjects


@pytest.mark.parametrize(
    "query", ["larger:5M", "is:important", "has:drive", "tea -label:x", "gr?en", "size>5"]
)
def test_an_unknown_operator_is_refused(find, query):
    with pytest.raises(UserError, match="does not know"):
        find(query)


@pytest.mark.parametrize(
    ("text", "query", "is_found"),
    [
        ("Mietvertrag", "vertrag", True),
        ("Mietvertrag", '"vertrag"', False),
        ("Zahnarzt", "arzt", True),
        ("Zahnarzt", "*rzt", True),
        ("an orange", "range", False),
        ("Ref. A4711", "4711", True),
        ("20260417XY", "20260417", True),
        ("Ærøskøbing", "aeroskobing", True),
        ("Đà Nẵng", "da nang", True),
        ("İSTANBUL", "istanbul", True),
        ("ΟΔΟΣ", "οδός", True),
        ("strasse", "STRAẞE", True),
        ("Cafe\u0301 «ﬁn»", "café fin", True),
        ("שָׁלוֹם", "שלום", True),
        ("أَحْمَد ١٢٣", "احمد 123", True),
        ("किताब", "किताब", True),
        ("किताब", "कताब", False),
        ("ｶﾞｽ料金", "ガス", True),
        ("ガス", "カス", False),
        ("서울에서 만나요", "서울", True),
        ("Ver\u00adtrag", "vertrag", True),
    ],
)
def test_words_are_found_however_they_are_written(library, text, query, is_found):
    add_mail(library, {"Inbox": [mail(text, "x"), mail("x", text)]})
    assert len(Searcher(library).search(query)) == 2 * is_found


def test_only_the_word_being_typed_may_be_unfinished(find):
    assert find("cake gre", as_typed=True) == ["Lunch"]
    assert find("gre cake", as_typed=True) == find("gre ", as_typed=True) == []


def test_a_searcher_sees_later_mail_and_tags(find, library):
    assert find("from:bea") == []
    (message,) = add_mail(library, {"Inbox": [mail("New", sender="bea@example.org")]})
    add_tag(library, [message], "my own")
    assert find("from:bea") == find(term_for("tag", "My Own")) == ["New"]


@pytest.mark.parametrize("query", ["after:soon", "date:2026-02-30", "before:0000", "word " * 40, "x" * 3000])
def test_a_wrong_date_or_an_endless_query_is_refused(find, query):
    with pytest.raises(UserError):
        find(query)


PIECES = [
    '"',
    "'",
    "-",
    "*",
    "(",
    ":",
    " ",
    "\0",
    "\ud800",
    "＂",
    "OR",
    "NOT",
    "tea",
    "from:",
    "subject:",
    "tag:",
    "in:",
]


@settings(
    derandomize=True,
    max_examples=60,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=10).map("".join), st.booleans())
def test_any_text_is_a_query(find, query, as_typed):
    try:
        assert set(find(query, as_typed=as_typed)) <= {"Tea", "Lunch", "会议", "Saw"}
    except UserError as error:
        assert "does not know" in str(error)


def test_the_command_lists_like_list(find, command):
    assert command("search", "green", "-cake", "--json") == command("list", "--json")[:1]
    assert "No message matches" in command("search", "absent").stderr
    assert "not a date" in command("search", "after:soon", fails=True).stderr
