import re
from email.message import EmailMessage

from hypothesis import given

from mailassist.mail.display import render, source_text
from mailassist.mail.html import sanitise
from tests.properties import jumble, seeded

PNG = b"\x89PNG picture"


def html_mail(html):
    message = EmailMessage()
    message["From"] = "ana@example.org"
    message.set_content(html, subtype="html")
    return message


def test_own_pictures_are_shown_and_others_blocked():
    message = html_mail('<title>t</title><img src="cid:a"><img src="https://example.org/x.png" alt="Logo">')
    message.add_related(PNG, "image", "png", cid="<a>")
    display = render(message.as_bytes())
    assert display.html.strip() == '<img src="cid:a"><span class="alt">Logo</span>'
    assert (display.pictures, display.blocked_pictures, display.attachments) == ({"a": PNG}, 1, [])


def test_attachments_get_safe_distinct_names_and_their_own_bytes():
    message = html_mail("Hello")
    for name in ("../../Größe.pdf", "C:\\x\\größe.pdf"):
        message.add_attachment(b"\0\r\n" + name.encode(), "application", "pdf", filename=name)
    assert [(each.name, each.data[3:].decode()) for each in render(message.as_bytes()).attachments] == [
        ("Größe.pdf", "../../Größe.pdf"),
        ("größe (2).pdf", "C:\\x\\größe.pdf"),
    ]


def test_a_long_table_is_laid_out_but_endless_nesting_is_shown_as_text():
    assert "<table>" in render(html_mail("<table>" + "<tr><td><b>x</b>\n" * 3000).as_bytes()).html
    display = render(html_mail("<div>x\n" * 3000).as_bytes())
    assert (display.html, display.text.split()) == (None, ["x"] * 3000)


def test_the_source_is_text():
    assert source_text("Subject: Köln\r\n\r\n\0".encode()) == "Subject: Köln\n\n\ufffd"


@seeded(200)
@given(
    jumble(
        [
            *(
                "<img src=",
                "<a href=",
                "<td background=",
                "<p style=",
                "<table>",
                "<script>",
                "<link href=",
                ">",
            ),
            *('"', " ", "file:///x", "javascript:x", "//example.org/x", "background:url(x)", "cid:other"),
        ]
    )
)
def test_nothing_can_load_or_run(html):
    safe, shown, _ = sanitise(html, ["own"])
    assert not shown
    for tag in re.findall("<[^>]*>", safe):
        assert not re.search(r"src=|href=|background=|url\(|^<(script|link|img)", tag)


def test_each_invitation_has_its_own_time_zone():
    calendar = """BEGIN:VCALENDAR BEGIN:VTIMEZONE TZID:Custom BEGIN:STANDARD DTSTART:16010101T030000
        TZOFFSETFROM:{0} TZOFFSETTO:{0} END:STANDARD END:VTIMEZONE
        BEGIN:VEVENT DTSTART;TZID=Custom:20260312T100000 END:VEVENT END:VCALENDAR"""
    for offset in ("+0100", "-0500"):
        raw = "From: a@example.org\nContent-Type: text/calendar\n\n" + "\n".join(
            calendar.format(offset).split()
        )
        assert f"{render(raw.encode()).events[0].start:%H:%M %z}" == f"10:00 {offset}"
