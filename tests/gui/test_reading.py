from datetime import UTC, datetime
from email import message_from_bytes, policy
from pathlib import Path

import pytest
from PySide6.QtCore import QBuffer, QPoint, Qt, QUrl
from PySide6.QtGui import QColor, QDesktopServices, QImage, QTextCursor, qGray
from PySide6.QtWidgets import QFileDialog, QLabel, QPlainTextEdit

from mailassist.gui.look import theme
from mailassist.gui.reading.markup import html_markup, plain_markup
from mailassist.mail.display import Display, render
from tests.mailboxes import mail


def png(colour):
    picture, buffer = QImage(60, 60, QImage.Format.Format_RGB32), QBuffer()
    picture.fill(QColor(colour))
    picture.save(buffer, "PNG")
    return buffer.data().data()


def html_mail(html):
    message = message_from_bytes(mail(), policy=policy.default)
    message.set_content(html, subtype="html")
    return message


def colours_in(widget):
    picture = widget.grab().toImage()
    points = ((x, y) for x in range(0, picture.width(), 4) for y in range(0, picture.height(), 4))
    return {picture.pixelColor(*point).name() for point in points}


def test_only_the_messages_own_pictures_are_shown(app_with, tmp_path):
    (local := tmp_path / "private.png").write_bytes(png("#ff0000"))
    outside = f'<img src="{local}"><img src="{local.as_uri()}"><table background="{local}"><tr><td>x</table>'
    message = html_mail(f'<img src="cid:own">{outside}')
    message.add_related(png("#00ff00"), "image", "png", cid="<own>")
    app, _ = app_with(message.as_bytes())
    assert colours_in(app.pane.body) & {"#00ff00", "#ff0000"} == {"#00ff00"}
    assert "2 remote pictures were not loaded" in app.texts()
    app.pane.body.show_display(Display(outside, ""))  # even if the sanitiser were to let them through
    assert "#ff0000" not in colours_in(app.pane.body)


def test_links_open_on_a_click_and_only_for_the_web_and_mail(app, monkeypatch):
    opened, body = [], app.pane.body
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    for address in ("https://example.org/a", "file:///tmp", "mailto:ada@example.org", "other:thing"):
        body.show_display(Display(f'<a href="{address}">follow this</a>', ""))
        app.click(body.viewport(), body.cursorRect(QTextCursor(body.document())).center() + QPoint(15, 0))
        assert body.toPlainText() == "follow this"
    assert opened == [QUrl("https://example.org/a"), QUrl("mailto:ada@example.org")]


def test_markup_in_headers_and_plain_text_stays_text(app_with):
    app, _ = app_with(
        mail("<b>Bold</b> {0}", "<i>as typed</i>\n\n  & so on", '"<h1>Ada</h1>" <ada@example.org>')
    )
    assert "<b>Bold</b> {0}" in app.texts()
    assert [line.rstrip() for line in app.pane.body.toPlainText().splitlines()] == [
        "<i>as typed</i>",
        "",
        "  & so on",
    ]
    app.press("1")
    assert "<b>Bold</b> {0}" in app.notice
    assert {each.textFormat() for each in app.window.findChildren(QLabel) if each.text()} == {
        Qt.TextFormat.PlainText
    }


@pytest.mark.parametrize("tone", ["light", "dark"])
def test_any_colours_can_be_read_in_either_theme(app_with, tone):
    inks = '<p style="color:#000;background:#000">Dark</p><font color=yellow>Yellow <font color=navy>Navy'
    app, _ = app_with(html_mail(inks).as_bytes())
    theme.apply(tone)
    app.settle()
    for word in ("Dark", "Yellow", "Navy"):
        style = app.pane.body.document().find(word).charFormat()
        ink = (
            theme.colour("text")
            if style.foreground().style() == Qt.BrushStyle.NoBrush
            else style.foreground().color()
        )
        assert abs(qGray(ink.rgb()) - qGray(theme.colour("base").rgb())) > 110
        assert style.background().style() == Qt.BrushStyle.NoBrush


def test_an_attachment_is_saved_and_the_source_is_shown(app_with, tmp_path, monkeypatch):
    message = html_mail("<p>See the file</p>")
    message.add_attachment(b"\x00\x01 data", "application", "pdf", filename="../plan.pdf")
    app, _ = app_with(message.as_bytes())
    monkeypatch.setattr(
        QFileDialog, "getSaveFileName", lambda *given: (str(tmp_path / Path(given[2]).name), "")
    )
    app.click(app.pane.attachments.items[0])
    assert (tmp_path / "plan.pdf").read_bytes() == b"\x00\x01 data"
    assert (tmp_path / "plan.pdf").stat().st_mode & 0o077 == 0
    app.press("Ctrl+U")
    assert "Content-Type: application/pdf" in app.dialog.findChild(QPlainTextEdit).toPlainText()


def test_keywords_and_tags_filter_the_list(app):
    message = app.current
    for flow in (app.pane.topics.keywords, app.pane.topics.tags):
        text = flow.items[0].accessibleName().rpartition(" › ")[2]
        app.click(flow.items[0])
        assert text in app.mail.column.search.text()
        assert message in app.ids
        app.press("Esc")
        assert (app.current, app.mail.column.title.text()) == (message, "Inbox")


def test_tags_are_added_renamed_removed_and_banned(app):
    def chips():
        return {chip.accessibleName(): chip for chip in app.pane.topics.tags.items[:-1]}

    app.press("A")
    app.type("my project")
    app.press("Return")
    app.choose(chips()["my project"], QPoint(5, 5), "Rename")
    app.type("marsh")
    app.press("Return")
    app.choose(chips()["marsh"], QPoint(5, 5), "Remove")
    assert not {"marsh", "my project"} & chips().keys()
    app.click_button("Undo")
    app.choose(chips()["marsh"], QPoint(5, 5), "Never Use")
    assert "marsh" not in chips()
    app.press("Ctrl+,", "Down", "Down", "Down")
    app.click_button("Allow Again")
    assert "marsh" in chips()


def lines_shown(app, raw):
    app.pane.body.show_display(render(raw))
    app.settle()
    assert app.pane.body.horizontalScrollBar().maximum() == 0
    return [" ".join(line.split()) for line in app.pane.body.toPlainText().splitlines() if line.strip()]


def test_a_newsletter_is_one_column_without_its_preheader(app):
    lines = lines_shown(app, (Path(__file__).parent / "newsletter.eml").read_bytes())
    assert lines[:3] == [
        "View this email in your browser",
        "Dense Design",
        "The grid is dead, long live the grid",
    ]
    assert app.pane.body.document().rootFrame().childFrames() == []


@pytest.mark.parametrize(
    ("html", "lines"),
    [
        ('<style>.pre, .x{display:none!important}</style><p class="a pre">Teaser</p>Text', ["Text"]),
        ("<style>@media (max-width:600px){.wide{display:none}}</style><p class=wide>Text", ["Text"]),
        (
            '<p hidden>a</p><p style="max-height:0;overflow:hidden">b</p><i style="font-size:1px">c</i>Text',
            ["Text"],
        ),
        ('<div style="font-size:0"><div>Text</div></div>', ["Text"]),
        ('<p style="display:none">All there is</p>', ["All there is"]),
        ("<ol start=3><li>a<li><p>b</ol><pre>c\n d</pre>&lt;e&gt;", ["3. a", "4. b", "c", "d", "<e>"]),
        ("<table><tr><td>" * 30 + "Order<td>12", ["Order 12"]),
    ],
)
def test_what_html_shows(app, html, lines):
    assert lines_shown(app, html_mail(html).as_bytes()) == lines


def test_a_data_table_stays_one_unless_it_is_too_wide(app):
    def table(columns):
        rows = (f"<tr>{f'<td>{word}' * columns}" for word in ("Destination", "Skarholm"))
        return html_mail(f"<table border=1>{''.join(rows)}").as_bytes()

    assert lines_shown(app, table(2)) == ["Destination"] * 2 + ["Skarholm"] * 2
    assert len(app.pane.body.document().rootFrame().childFrames()) == 1
    assert lines_shown(app, table(20)) == ["Destination: Skarholm"] * 20


def test_an_invitation_shows_its_time_and_place(app):
    raw = (Path(__file__).parents[1] / "cases/calendar-only/input").read_bytes()
    title, when, place, text = lines_shown(app, raw)
    assert (title, place, text) == ("Budget review", "Heron Room", "Bring the quarterly figures")
    start = datetime(2026, 3, 12, 10, tzinfo=UTC).astimezone()
    assert "2026" in when and (f"{start:%H:%M}" in when or f"{start.hour % 12 or 12}:{start:%M}" in when)


def test_endless_words_nesting_and_spans_are_bounded(qapp):
    theme.apply("light")
    word = "x" * 995 + "&amp;" + "y" * 700
    broken = html_markup(word)
    assert word in broken.replace("\u200b", "")
    assert max(map(len, broken.split("\u200b"))) < 250
    assert "margin:10px 0 0 120px" in html_markup("<ul><li>" * 500 + "a")
    assert 'colspan="24"' in html_markup(
        '<table border="1">' + '<tr><td colspan="9000">a</td><td>b</td></tr>' * 2
    )


def test_a_link_in_plain_text_leaves_out_the_punctuation_after_it(qapp):
    theme.apply("light")
    assert 'href="https://example.org/?a=1&amp;b=2">' in plain_markup("(See https://example.org/?a=1&b=2).")
