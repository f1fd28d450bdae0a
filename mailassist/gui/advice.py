"""The suggestions on screen. Rows follow the model; the selection's stand still once they are shown."""

from collections import defaultdict
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from mailassist.gui.calls import Failure, suggest
from mailassist.gui.filer import Filer
from mailassist.gui.runner import LIBRARY, MODEL, Job
from mailassist.gui.session import Session
from mailassist.gui.text import tr
from mailassist.records import Suggestion, Verdict

# A few rows at a time, so that a newly opened message never waits long for its turn.
_ROWS_AT_ONCE = 4
_ROWS_WAITING = 60
_MOST_POLLED = 50
_MOST_KEPT = 5000
# How long to wait for suggestions that know of the last filing, before showing the earlier ones.
_PATIENCE_MS = 150
_NOTABLE_CHANGE = 0.15  # in confidence

Suggested = dict[int, list[Suggestion]]


class Advice(QObject):
    rows_changed = Signal()
    offer_changed = Signal()

    def __init__(self, session: Session, filer: Filer) -> None:
        super().__init__(session)
        self._session, self._filer = session, filer
        self.offer: list[Suggestion] | None = None  # for the selection; None until it is known
        self.skipped: set[int] = set()
        self._selection: list[int] = []
        self._known: Suggested = {}
        self._fresh: set[int] = set()
        self._wanted: dict[int, None] = {}
        self._asking = False
        self._patience = QTimer(self, interval=_PATIENCE_MS, singleShot=True)
        self._patience.timeout.connect(self._carry_on)
        session.mail_changed.connect(self._outdate)
        session.trained.connect(self._outdate)
        session.rules_changed.connect(self._follow_rules)
        session.runner.ended.connect(self._follow_job)
        filer.settled.connect(self._carry_on)

    def for_row(self, message: int) -> list[Suggestion] | None:
        """What is known now. `rows_changed` follows when there is better."""
        if self.offer and self._selection == [message]:
            return self.offer
        if message not in self._fresh and message not in self._wanted:
            self._wanted[message] = None
            QTimer.singleShot(0, self, self._ask)
        return self._known.get(message)

    @property
    def knows_better(self) -> bool:
        """Whether the model by now has another first choice, or is much more or less sure of it."""
        if not self.offer or len(self._selection) != 1 or self._selection[0] not in self._fresh:
            return False
        shown = self.offer[0]
        return any(
            first.folder != shown.folder or abs(first.confidence - shown.confidence) > _NOTABLE_CHANGE
            for first in self._known[self._selection[0]][:1]
        )

    def select(self, ids: np.ndarray) -> None:
        selection = ids[:_MOST_POLLED].tolist()
        if selection != self._selection:
            self._selection = selection
            self.reconsider()

    def reconsider(self) -> None:
        """Replaces the offer. Only for something that the user has just done."""
        self.offer = None
        self._patience.start()
        self._carry_on()

    def _outdate(self) -> None:
        self._fresh = set()  # a new set, so that an answer under way is credited to the old one
        if len(self._known) > _MOST_KEPT:
            self._known.clear()
        self._carry_on()
        self.rows_changed.emit()

    def _follow_job(self, job: Job) -> None:
        """What was suggested from half an import is no stand-in while waiting for better."""
        if job.lane == LIBRARY:
            self._known.clear()
            self._outdate()

    def _follow_rules(self) -> None:
        self._outdate()
        if any(choice.folder not in self._session.folders for choice in self.offer or []):
            self._known.clear()
            self.reconsider()

    def _carry_on(self) -> None:
        self._make_offer()
        self._ask()

    def _make_offer(self) -> None:
        is_current = self._fresh.issuperset(self._selection) and not self._filer.pending
        is_known = all(message in self._known for message in self._selection)
        if not self.offer and is_known and (is_current or not self._patience.isActive()):
            ballots = [self._known[message] for message in self._selection]
            self.offer = ballots[0] if len(ballots) == 1 else _common_choices(ballots)
            self.rows_changed.emit()
        self.offer_changed.emit()

    def _ask(self) -> None:
        if self._asking or (self._filer.pending and self._patience.isActive()):
            return
        rows = [message for message in self._wanted if message not in self._fresh][-_ROWS_WAITING:]
        self._wanted = dict.fromkeys(rows)
        polled = self._selection if not self.offer or len(self._selection) == 1 else []
        ids = [message for message in polled if message not in self._fresh]
        if self.offer or not ids:  # else the user is waiting for these
            ids += rows[:_ROWS_AT_ONCE]
        if ids:
            self._asking = True
            self._session.runner.run(
                MODEL,
                suggest,
                ids,
                then=partial(self._receive, self._fresh, ids),
                otherwise=partial(self._give_up, ids),
                urgent=True,
            )

    def _receive(self, fresh: set[int], ids: list[int], verdicts: dict[int, Verdict]) -> None:
        suggested = {each: verdicts[each].suggestions if each in verdicts else [] for each in ids}
        changed = any(self._known.get(message) != choices for message, choices in suggested.items())
        self._asking = False
        self._known |= suggested
        fresh.update(suggested)
        self._wanted = {message: None for message in self._wanted if message not in suggested}
        self._carry_on()
        if changed:
            self.rows_changed.emit()

    def _give_up(self, ids: list[int], failure: Failure) -> None:
        """Until the library next changes, so that a fault is not met again with every repaint."""
        self._receive(self._fresh, [*ids, *self._wanted], {})
        self._session.failed.emit(failure)


def _common_choices(ballots: list[list[Suggestion]]) -> list[Suggestion]:
    totals: dict[int, float] = defaultdict(float)
    for choice in (choice for ballot in ballots for choice in ballot):
        totals[choice.folder] += choice.confidence
    choices = []
    for folder in sorted(totals, key=lambda folder: -totals[folder])[:3]:
        firsts = [ballot[0] for ballot in ballots if ballot and ballot[0].folder == folder]
        if not firsts:
            reason = tr("Often a second or third choice")
        elif len(ballots) < _MOST_POLLED:
            reason = tr("First choice for {count} of {total}", count=len(firsts), total=len(ballots))
        else:
            reason = tr(
                "First choice for {count} of the first {total}", count=len(firsts), total=len(ballots)
            )
        sure = sum(first.sure for first in firsts) == len(ballots)
        choices.append(Suggestion(folder, totals[folder] / len(ballots), reason, sure))
    return choices
