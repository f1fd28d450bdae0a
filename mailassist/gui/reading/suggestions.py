"""The three suggestions. They keep their place and size whatever the message, so the pointer can rest."""

from PySide6.QtWidgets import QFrame, QStackedWidget

from mailassist.gui.context import Context
from mailassist.gui.look.painting import line_height
from mailassist.gui.look.theme import strong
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
from mailassist.gui.reading.cards import Card
from mailassist.gui.text import tr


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
