from email import message_from_bytes, policy
from pathlib import Path

import pytest
from PySide6.QtCore import QBuffer, QPoint, Qt, QUrl
from PySide6.QtGui import QColor, QDesktopServices, QImage, QTextCursor
from PySide6.QtWidgets import QFileDialog, QLabel, QPlainTextEdit

from mailassist.gui.look import theme
from mailassist.gui.reading.markup import html_markup, plain_markup
from mailassist.mail.display import Display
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


def test_mail_with_its_own_colours_keeps_a_white_page_in_the_dark(app_with):
    app, _ = app_with(html_mail('<p style="color:#222">Dark ink</p>').as_bytes())
    theme.apply("dark")
    app.settle()
    assert (
        app.pane.grab().toImage().pixelColor(app.pane.body.mapTo(app.pane, QPoint(100, 120))).name()
        == "#ffffff"
    )
    app.press("K")
    assert (
        app.pane.grab().toImage().pixelColor(app.pane.body.mapTo(app.pane, QPoint(4, 120))).lightness() < 60
    )


def test_an_attachment_is_saved_and_the_source_is_shown(app_with, tmp_path, monkeypatch):
    message = html_mail("<p>See the file</p>")
    message.add_attachment(b"\x00\x01 data", "application", "pdf", filename="../plan.pdf")
    app, _ = app_with(message.as_bytes())
    monkeypatch.setattr(
        QFileDialog, "getSaveFileName", lambda *given: (str(tmp_path / Path(given[2]).name), "")
    )
    app.click(app.pane.attachments.items[0])
    assert (tmp_path / "plan.pdf").read_bytes() == b"\x00\x01 data"
    app.press("Ctrl+U")
    assert "Content-Type: application/pdf" in app.dialog.findChild(QPlainTextEdit).toPlainText()


def test_keywords_and_tags_filter_the_list(app):
    message = app.current
    for flow in (app.pane.topics.keywords, app.pane.topics.tags):
        text = flow.items[0].accessibleName()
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


def test_a_deep_layout_is_stacked_and_keeps_its_colours_and_its_data_table():
    data = "<table><tr><td>Tea</td><td>3</td></tr></table>"
    inner = f'<table><tr><td bgcolor="#000" style="color:#fff">Buy</td><td>{data}</td></tr></table>'
    markup = html_markup("<table><tr><td>" * 10 + inner + "</td></tr></table>" * 10)
    assert markup.count("<table") == 2 and data in markup
    assert '<td style="background-color:#000;color:#fff"><div>Buy</div>' in markup


def test_a_layout_wider_than_the_pane_is_stacked(app):
    column = '<td width="400"><table width="400"><tr><td>Some words</td></tr></table></td>'
    app.pane.body.show_display(Display(f"<table><tr>{column * 3}</tr></table>", ""))
    app.settle()
    assert app.pane.body.horizontalScrollBar().maximum() == 0
    assert app.pane.body.toPlainText().count("Some words") == 3


@pytest.mark.parametrize(
    ("html", "fitted"),
    [
        (
            '<table width="600"><tr><td>a</td></tr></table>',
            '<table width="100%"><tr><td>a</td></tr></table>',
        ),
        ('<td bgcolor="FFCC00"> <br></td>', '<td bgcolor="#FFCC00" width="1"> <br></td>'),
        ('<td colspan="20000">a</td>', '<td colspan="24">a</td>'),
        ('<p style="font-size: 9000px">a &amp; b</p>', '<p style="font-size: 96px">a &amp; b</p>'),
        ('<a href="https://example.org/?a>b">a</a>', '<a href="https://example.org/?a>b">a</a>'),
    ],
)
def test_html_is_fitted_to_the_pane(html, fitted):
    assert html_markup(html) == fitted


def test_endless_words_and_nesting_are_bounded():
    word = "x" * 995 + "&amp;" + "y" * 700
    broken = html_markup(word)
    assert broken.replace("\u200b", "") == word and "&amp;" in broken
    assert max(map(len, broken.split("\u200b"))) < 250
    assert html_markup("<ul><li>" * 500 + "a").count("<li>") == 40


def test_a_link_in_plain_text_leaves_out_the_punctuation_after_it(qapp):
    theme.apply("light")
    assert 'href="https://example.org/?a=1&amp;b=2">' in plain_markup("(See https://example.org/?a=1&b=2).")
