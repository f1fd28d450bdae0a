import numpy as np
import pytest

from mailassist.gui.advice import Advice
from mailassist.gui.filer import Filer
from mailassist.gui.session import Session
from mailassist.records import Action, Suggestion, Verdict


def filing(folder, confidence=0.95):
    return Verdict(Action.FILE, confidence, "why", [Suggestion(folder, confidence, "why", confidence > 0.9)])


TRASH = Verdict(Action.TRASH, 0.8, "why", [])


@pytest.fixture
def session(qapp, library):
    session = Session(library.folder)
    yield session
    session.close()


@pytest.fixture
def advice(session, verdicts):
    return Advice(session, Filer(session))


@pytest.fixture
def select(advice, qtbot):
    def selected(*ids):
        advice.select(np.array(ids))
        qtbot.waitUntil(lambda: advice.verdict is not None)
        return advice.verdict

    return selected


@pytest.mark.parametrize(
    ("first", "then"),
    [(filing(1), filing(2)), (filing(1, 0.5), filing(1)), (filing(1), TRASH), (TRASH, filing(1))],
)
def test_what_is_on_offer_stands_until_the_user_asks(advice, session, verdicts, select, qtbot, first, then):
    verdicts[7] = first
    assert select(7) == first and not advice.knows_better
    verdicts[7] = then
    session.mail_changed.emit()
    qtbot.waitUntil(lambda: advice.knows_better)
    assert advice.verdict == advice.for_row(7) == first
    advice.reconsider()
    assert advice.verdict == then


def test_rows_are_asked_for_when_wanted_and_follow_the_model(advice, session, verdicts, qtbot):
    verdicts[7] = filing(1)
    assert advice.for_row(7) is None
    qtbot.waitUntil(lambda: advice.for_row(7) == filing(1))
    verdicts[7] = filing(2)
    session.trained.emit()
    qtbot.waitUntil(lambda: advice.for_row(7) == filing(2))


def test_several_messages_share_their_best_folders_and_only_a_unanimous_action(verdicts, select):
    verdicts |= {1: filing(5), 2: filing(5), 3: filing(6), 4: TRASH, 5: TRASH}
    assert [(each.folder, each.sure) for each in select(1, 2, 3).suggestions] == [(5, False), (6, False)]
    assert select(1, 2).suggestions[0].sure
    assert (select(4, 5).action, select(3, 4, 5).action) == (Action.TRASH, Action.FILE)


def test_a_fault_is_reported_once_until_the_library_changes(advice, session, select, monkeypatch, qtbot):
    failures = []
    session.failed.connect(failures.append)
    monkeypatch.setattr("mailassist.gui.advice.suggest", lambda library, ids: 1 / 0)
    assert select(7).suggestions == []
    advice.for_row(7)
    qtbot.wait(50)
    assert len(failures) == 1
