"""The three suggestions. They keep their place and size whatever the message, so the pointer can rest."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QFontMetrics, QMouseEvent, QPainter, QPaintEvent, QTextOption
from PySide6.QtWidgets import QAbstractButton, QFrame, QSizePolicy, QStackedWidget

from mailassist.gui.context import Context
from mailassist.gui.look.painting import CENTRE, RIGHT, draw_box, draw_text, line_height
from mailassist.gui.look.theme import colour, font, strong
from mailassist.gui.look.widgets import (
    Button,
    Line,
    action_button,
    column,
    icon_button,
    label,
    panel,
    row,
    tip,
    wide,
)
from mailassist.gui.text import confidence, tr
from mailassist.records import Suggestion


class Card(QAbstractButton):
    def __init__(self, key: int) -> None:
        super().__init__()
        self._key = key
        self.choice: Suggestion | None = None
        self.path = ""
        self._holds_it = False
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.show_choice(None, "", False)

    def sizeHint(self) -> QSize:
        return QSize(120, 4 * line_height() + 22)

    def show_choice(self, choice: Suggestion | None, path: str, holds_it: bool) -> None:
        if self.accessibleName() and (choice, path, holds_it) == (self.choice, self.path, self._holds_it):
            return
        self.choice, self.path, self._holds_it = choice, path, holds_it
        self.setEnabled(choice is not None)
        name = tr("Suggestion {n}", n=self._key)
        if choice:
            name = tr("File in {folder}, {confidence}", folder=path, confidence=confidence(choice.confidence))
        self.setAccessibleName(name)
        self.setAccessibleDescription(choice.reason if choice else "")
        self.setToolTip(tip(f"{path}\n{choice.reason}" if choice else ""))
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Its second click would file the next message, unseen."""

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.choice:
                self._draw(painter, self.choice)
            else:
                draw_box(painter, self.rect(), "side", radius=9)

    def _draw(self, painter: QPainter, choice: Suggestion) -> None:
        leads, lit = self._key == 1 and choice.sure, self.underMouse() or self.hasFocus()
        edge = "fill" if lit else None if leads else "edge"
        draw_box(painter, self.rect(), "soft" if leads or self.isDown() else "raised", edge, 9)
        line = line_height()
        key = QRect(10, 10, line + 4, line + 4)
        draw_box(painter, key, "fill" if leads else "hover", radius=5)
        draw_text(painter, key, str(self._key), "on_fill" if leads else "muted", strong(0.9), CENTRE)

        parent, _, name = self.path.rpartition("/")
        title = QRect(key.right() + 9, 10 if not parent else 4, self.width() - key.right() - 19, line + 4)
        share = tr("Is here") if self._holds_it else confidence(choice.confidence)
        corner = QRect(title.left(), key.top(), title.width(), key.height())
        title.adjust(
            0,
            0,
            -6 - draw_text(painter, corner, share, "accent" if leads else "muted", strong(0.9), RIGHT),
            0,
        )
        draw_text(painter, title, name, face=strong())
        below = title.translated(0, line - 1)
        draw_text(
            painter, below, parent.replace("/", " / "), "muted", font(0.82), elide=Qt.TextElideMode.ElideLeft
        )

        painter.setFont(font(0.88))
        painter.setPen(colour("muted"))
        metrics, width = painter.fontMetrics(), self.width() - 22
        reason = _on_two_lines(metrics, choice.reason, width)
        area = QRect(11, 2 * line + 11, width, 2 * metrics.lineSpacing() + 1)
        painter.drawText(area, reason, QTextOption(Qt.AlignmentFlag.AlignLeft))


def _on_two_lines(metrics: QFontMetrics, text: str, width: int) -> str:
    words, count = text.split(), 1
    while count < len(words) and metrics.horizontalAdvance(" ".join(words[: count + 1])) <= width:
        count += 1
    lines = " ".join(words[:count]), " ".join(words[count:])
    return "\n".join(metrics.elidedText(line, Qt.TextElideMode.ElideRight, width) for line in lines)


class SuggestionBar(QFrame):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.setProperty("kind", "above")
        self._context = context
        self.holding: list[int] = []  # the folders that the open message is in
        self.cards = [Card(key) for key in (1, 2, 3)]
        self.caption = Line(tone="muted", bold=True, scale=0.92)
        self.doubt = label(tr("Not sure"), "badge")
        self.doubt.setFont(strong(0.88))
        self.doubt.setFixedHeight(line_height() + 3)
        commands = context.commands
        more = icon_button(
            "more",
            tr("More"),
            lambda: commands.message_menu.popup(more.mapToGlobal(more.rect().bottomLeft())),
        )
        tools = row(
            action_button(commands.move, "folder-move", tr("Other folder")),
            action_button(commands.thread, "thread"),
            action_button(commands.skip, "skip"),
            action_button(commands.similar, "similar"),
            more,
            spacing=2,
        )
        self.renew = Button(tr("Update"), context.advice.reconsider, "link")
        self.renew.setToolTip(tip(tr("More has been learned since this message was opened")))
        top = row(self.caption, self.doubt, self.renew, None, tools)
        hint = label(
            tr("Press M to file in a new folder, or have folders proposed from your mail."),
            "muted",
            wrap=True,
        )
        propose = Button(tr("Propose Folders"), commands.propose.trigger, "primary")
        self._cards_or_hint = QStackedWidget()
        self._cards_or_hint.addWidget(panel(row(*self.cards)))
        self._cards_or_hint.addWidget(panel(row(wide(hint), propose, spacing=14, margins=14), "note"))
        self._cards_or_hint.setFixedHeight(self.cards[0].sizeHint().height())
        self.setLayout(column(top, self._cards_or_hint, spacing=6, margins=(20, 10, 20, 14)))
        for card, action in zip(self.cards, commands.accept, strict=True):
            card.clicked.connect(action.trigger)
        context.advice.offer_changed.connect(self._show_offer)
        context.session.rules_changed.connect(self._show_offer)
        self._show_offer()

    def _show_offer(self) -> None:
        offer = self._context.advice.offer
        for place, card in enumerate(self.cards):
            if offer and place < len(offer):
                choice = offer[place]
                card.show_choice(
                    choice, self._context.session.path(choice.folder), choice.folder in self.holding
                )
            else:
                card.show_choice(None, "", False)
        nowhere = offer is not None and all(choice.folder in self.holding for choice in offer)
        self.doubt.setVisible(bool(offer and not nowhere and not offer[0].sure))
        self.renew.setVisible(self._context.advice.knows_better)
        self.caption.setText(tr("No folder to suggest yet") if nowhere else tr("Suggested folders"))
        self._cards_or_hint.setCurrentIndex(nowhere)
