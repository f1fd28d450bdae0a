"""The suggestions on screen. Rows follow the model; the selection's stand still once they are shown."""

from collections import defaultdict
from functools import partial
from statistics import fmean

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from mailassist.gui.calls import Failure, suggest
from mailassist.gui.filer import Filer
from mailassist.gui.runner import LIBRARY, MODEL, Job
from mailassist.gui.session import Session
from mailassist.gui.text import tr
from mailassist.records import Action, Role, Suggestion, Verdict

# A few rows at a time, so that a newly opened message never waits long for its turn.
_ROWS_AT_ONCE = 4
_ROWS_WAITING = 60
_MOST_POLLED = 50
_MOST_KEPT = 5000
# How long to wait for suggestions that know of the last filing, before showing the earlier ones.
_PATIENCE_MS = 150
_NOTABLE_CHANGE = 0.15  # in confidence

ROLES = {Action.ARCHIVE: Role.ARCHIVE, Action.TRASH: Role.TRASH}  # where these actions move mail
_NO_VERDICT = Verdict(Action.FILE, 0.0, "", [])


class Advice(QObject):
    rows_changed = Signal()
    offer_changed = Signal()

    def __init__(self, session: Session, filer: Filer) -> None:
        super().__init__(session)
        self._session, self._filer = session, filer
        self.verdict: Verdict | None = None  # This is the selection's, or None until it is known.
        self._selection: list[int] = []
        self._known: dict[int, Verdict] = {}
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

    @property
    def offer(self) -> list[Suggestion] | None:
        """Gives the folders that are suggested for the selection, once they are known."""
        return self.verdict.suggestions if self.verdict else None

    def for_row(self, message: int) -> Verdict | None:
        """Gives what is known now. `rows_changed` follows when there is better."""
        if self._stands and self._selection == [message]:
            return self.verdict
        if message not in self._fresh and message not in self._wanted:
            self._wanted[message] = None
            QTimer.singleShot(0, self, self._ask)
        return self._known.get(message)

    @property
    def knows_better(self) -> bool:
        """Says whether the model by now has another answer, or is much more or less sure of it."""
        shown = self.verdict
        if (
            not shown
            or not self._stands
            or len(self._selection) != 1
            or self._selection[0] not in self._fresh
        ):
            return False
        now = self._known[self._selection[0]]
        return now.action != shown.action or any(
            new.folder != old.folder or abs(new.confidence - old.confidence) > _NOTABLE_CHANGE
            for new, old in zip(now.suggestions[:1], shown.suggestions, strict=False)
        )

    def select(self, ids: np.ndarray) -> None:
        selection = ids[:_MOST_POLLED].tolist()
        if selection != self._selection:
            self._selection = selection
            self.reconsider()

    def reconsider(self) -> None:
        """Replaces the offer. Only for something that the user has just done."""
        self.verdict = None
        self._patience.start()
        self._carry_on()

    @property
    def _stands(self) -> bool:
        """Says whether something is on offer that a key could accept, and that so must not change."""
        return self.verdict is not None and (bool(self.offer) or self.verdict.action in ROLES)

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
        if not self._stands and is_known and (is_current or not self._patience.isActive()):
            ballots = [self._known[message] for message in self._selection]
            self.verdict = ballots[0] if len(ballots) == 1 else _common_verdict(ballots)
            self.rows_changed.emit()
        self.offer_changed.emit()

    def _ask(self) -> None:
        if self._asking or (self._filer.pending and self._patience.isActive()):
            return
        rows = [message for message in self._wanted if message not in self._fresh][-_ROWS_WAITING:]
        self._wanted = dict.fromkeys(rows)
        polled = self._selection if not self._stands or len(self._selection) == 1 else []
        ids = [message for message in polled if message not in self._fresh]
        if self._stands or not ids:  # else the user is waiting for these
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
        suggested = {each: verdicts.get(each, _NO_VERDICT) for each in ids}
        changed = any(self._known.get(message) != choices for message, choices in suggested.items())
        self._asking = False
        self._known |= suggested
        fresh.update(suggested)
        self._wanted = {message: None for message in self._wanted if message not in suggested}
        self._carry_on()
        if changed:
            self.rows_changed.emit()

    def _give_up(self, ids: list[int], failure: Failure) -> None:
        """Suggests nothing until the library next changes, or every repaint would meet the fault."""
        self._receive(self._fresh, [*ids, *self._wanted], {})
        self._session.failed.emit(failure)


def proposed_action(verdict: Verdict | None, is_unfiled: bool) -> Action | None:
    """Gives the action that leads the suggestions in place of a folder. Filed mail has none."""
    if verdict is None or verdict.action is Action.FILE or not is_unfiled:
        return None
    return verdict.action


def _common_verdict(verdicts: list[Verdict]) -> Verdict:
    """Proposes to archive, trash or keep several messages only if that is the verdict on each."""
    choices = _common_choices([verdict.suggestions for verdict in verdicts])
    actions = {verdict.action for verdict in verdicts}
    if len(actions) != 1:
        return Verdict(Action.FILE, 0.0, "", choices)
    if len(verdicts) < _MOST_POLLED:
        reason = tr("Suggested for all {total}", total=len(verdicts))
    else:
        reason = tr("Suggested for each of the first {total}", total=len(verdicts))
    return Verdict(actions.pop(), fmean(verdict.confidence for verdict in verdicts), reason, choices)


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
