"""The ways out of the inbox, above the open message. The model's answer is the large card at the left."""

from typing import NamedTuple

from PySide6.QtCore import QEvent, QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QFontMetrics, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QFrame, QSizePolicy, QStackedWidget

from mailassist.gui.advice import proposed_action
from mailassist.gui.context import Context
from mailassist.gui.look.painting import CENTRE, RIGHT, draw_box, draw_text, line_height
from mailassist.gui.look.theme import font, strong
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
from mailassist.gui.text import action_name, confidence, sureness, tr
from mailassist.records import Action, Suggestion, Summary

_PATIENCE_MS = 700  # After this long without suggestions, the bar says why.
_CARD_WIDTHS = (50, 25, 25)  # in proportion
_WIDTHS_AFTER_AN_ACTION = (34, 22, 22, 22)


class _Face(NamedTuple):
    name: str
    share: str
    reason: str
    parent: str = ""
    is_answer: bool = False
    is_lit: bool = False


class Card(QAbstractButton):
    """Shows one suggestion with its key: a folder, or an action."""

    aimed = Signal()  # The pointer or the focus has come or gone.

    def __init__(self, key: str) -> None:
        super().__init__()
        self._key = key
        self._face: _Face | None = None
        self.choice: Suggestion | None = None
        self.path = ""
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setAccessibleName(tr("Suggestion {n}", n=key))
        self.setEnabled(False)

    def sizeHint(self) -> QSize:
        return QSize(120, line_height() + 16)

    def show_choice(self, choice: Suggestion | None, path: str, holds_it: bool, is_answer: bool) -> None:
        self.choice, self.path = choice, path
        if choice is None:
            self._show(None, tr("Suggestion {n}", n=self._key))
            return
        parent, _, name = path.rpartition("/")
        share = tr("Is here") if holds_it else sureness(choice)
        face = _Face(
            name, share, choice.reason, parent.replace("/", " / "), is_answer, is_answer and choice.sure
        )
        self._show(face, tr("File in {folder}, {confidence}", folder=path, confidence=sureness(choice)))

    def show_action(self, action: Action, share: float, reason: str) -> None:
        face = _Face(action_name(action), confidence(share), reason, is_answer=True, is_lit=True)
        self._show(face, tr("Suggested: {action}, {confidence}", action=face.name, confidence=face.share))

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Enter, QEvent.Type.Leave, QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            self.aimed.emit()
        return super().event(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Does nothing, since the second click would file the next message unseen."""

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self._face:
                self._draw(painter, self._face)
            else:
                draw_box(painter, self.rect(), "side", radius=9)

    def _show(self, face: _Face | None, name: str) -> None:
        if face != self._face:
            self._face = face
            self.setEnabled(face is not None)
            self.setAccessibleName(name)
            self.setAccessibleDescription(face.reason if face else "")
            self.setToolTip(tip(f"{name}\n{face.reason}" if face else ""))
            self.update()

    def _draw(self, painter: QPainter, face: _Face) -> None:
        edge = "fill" if self.underMouse() or self.hasFocus() else None if face.is_lit else "edge"
        draw_box(painter, self.rect(), "soft" if face.is_lit or self.isDown() else "raised", edge, 9)
        line = line_height()
        key = QRect(7, 7, line + 2, line + 2)
        draw_box(painter, key, "fill" if face.is_lit else "hover", radius=5)
        draw_text(painter, key, self._key, "on_fill" if face.is_lit else "muted", strong(0.88), CENTRE)
        area = self.rect().adjusted(line + 15, 0, -8, 0)
        name, share = (strong(1.05), strong(0.9)) if face.is_answer else (font(0.94), font(0.82))
        # On a small card the name matters more than the figure.
        if face.is_answer or QFontMetrics(name).horizontalAdvance(face.name) + 2 * line < area.width():
            tone = "accent" if face.is_lit else "muted"
            area.adjust(0, 0, -5 - draw_text(painter, area, face.share, tone, share, RIGHT), 0)
        area.adjust(draw_text(painter, area, face.name, face=name) + 8, 0, 0, 0)
        if face.is_answer and area.width() > 2 * line:
            draw_text(painter, area, face.parent, "muted", font(0.85), elide=Qt.TextElideMode.ElideLeft)


class SuggestionBar(QFrame):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.setProperty("kind", "above")
        self._context, commands = context, context.commands
        self._holding: list[int] = []  # the folders that the open message is in
        self._is_unfiled = False
        self._patience = QTimer(self, interval=_PATIENCE_MS, singleShot=True)
        self._patience.timeout.connect(self._show_reason)
        self.buttons = {
            Action.ARCHIVE: action_button(commands.archive, "archive", tr("Archive")),
            Action.TRASH: action_button(commands.trash, "trash", tr("Trash")),
            Action.KEEP: action_button(commands.keep, "keep", tr("Keep")),
        }
        self.doubt = label(tr("Not sure"), "badge")
        self.doubt.setFont(strong(0.88))
        self.doubt.setFixedHeight(line_height() + 3)
        self.renew = Button(tr("Update"), context.advice.reconsider, "link")
        self.renew.setToolTip(tip(tr("More has been learned since this message was opened")))
        more = icon_button(
            "more",
            tr("More"),
            lambda: commands.message_menu.popup(more.mapToGlobal(more.rect().bottomLeft())),
        )
        tools = row(
            action_button(commands.move, "folder-move", tr("Other folder")),
            self.buttons[Action.ARCHIVE],
            self.buttons[Action.TRASH],
            action_button(commands.junk, "junk", tr("Junk")),
            self.buttons[Action.KEEP],
            None,
            self.renew,
            self.doubt,
            more,
            spacing=2,
        )
        self.lead = Card(commands.agree.shortcut().toString())
        self.cards = [Card(action.shortcut().toString()) for action in commands.accept]
        self._row = row(self.lead, *self.cards, spacing=6)
        hint = column(
            Line(tr("No folder to suggest yet"), bold=True, scale=0.94),
            Line(tr("Press M to file in a new folder, or have folders proposed."), "muted", 0.88),
            spacing=0,
        )
        propose = Button(tr("Propose Folders"), commands.propose.trigger, "primary")
        self._cards_or_hint = QStackedWidget()
        self.reason = Line(tone="muted", scale=0.9)
        self._cards_or_hint.addWidget(
            panel(column(self._row, row(self.reason, margins=(9, 0, 0, 0)), spacing=3))
        )
        self._cards_or_hint.addWidget(panel(row(wide(panel(hint)), propose, margins=(10, 4, 8, 4)), "note"))
        self._cards_or_hint.setFixedHeight(self.lead.sizeHint().height() + line_height() + 3)
        self.setLayout(column(tools, self._cards_or_hint, spacing=3, margins=(12, 4, 12, 4)))
        for card, action in zip((self.lead, *self.cards), (commands.agree, *commands.accept), strict=True):
            card.clicked.connect(action.trigger)
            card.aimed.connect(self._show_reason, Qt.ConnectionType.QueuedConnection)
        context.advice.offer_changed.connect(self._show_offer)
        context.session.rules_changed.connect(self._show_offer)
        self.show_selection(None, 0)

    def show_selection(self, message: Summary | None, count: int) -> None:
        self.setVisible(message is not None)
        self._patience.start()
        self._holding = message.folders if message and count == 1 else []
        self._is_unfiled = message is not None and self._context.session.is_unfiled(message)
        is_kept = bool(self._is_unfiled and message and message.kept)
        self.buttons[Action.KEEP].setText(tr("Unkeep") if is_kept else tr("Keep"))
        self._show_offer()

    def _show_offer(self) -> None:
        advice = self._context.advice
        verdict, offer = advice.verdict, advice.offer or []
        action = proposed_action(verdict, self._is_unfiled)
        if verdict and action:
            self.lead.show_action(action, verdict.confidence, verdict.reason)
        self.lead.setVisible(action is not None)
        for place, width in enumerate(_WIDTHS_AFTER_AN_ACTION if action else (0, *_CARD_WIDTHS)):
            self._row.setStretch(place, width)
        for place, card in enumerate(self.cards):
            choice = offer[place] if place < len(offer) else None
            folder = choice.folder if choice else 0
            path = self._context.session.path(folder)
            card.show_choice(choice, path, folder in self._holding, is_answer=not place and not action)
        nowhere = (
            verdict is not None
            and action in (None, Action.KEEP)
            and all(choice.folder in self._holding for choice in offer)
        )
        for each, button in self.buttons.items():
            button.set_marked(each is action and not nowhere)
        self.doubt.setVisible(
            bool(
                offer
                and not nowhere
                and not action
                and not offer[0].sure
                and offer[0].folder not in self._holding
            )
        )
        self.renew.setVisible(advice.knows_better)
        self._cards_or_hint.setCurrentIndex(nowhere)
        self._show_reason()

    def _show_reason(self) -> None:
        """Shows the answer's reason, or that of the card with the pointer or the focus."""
        shown = [card for card in (self.lead, *self.cards) if not card.isHidden()]
        aimed_at = next((card for card in shown if card.underMouse() or card.hasFocus()), shown[0])
        is_overdue = self._context.advice.verdict is None and not self._patience.isActive()
        waiting = tr("Getting the suggestions ready. The first time takes longest.")
        self.reason.setText(waiting if is_overdue else aimed_at.accessibleDescription())
        self.reason.setToolTip(tip(self.reason.text()))
